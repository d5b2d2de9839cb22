package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// visit makes a user on the target's VMs, inspects each, and removes the user whatever happened.
// strays are users that an earlier, failed task may have made there.
func (r *round) visit(ctx context.Context, t target, strays ...string) {
	user := newUser()
	users := append(slices.Clone(strays), user)
	hosts, err := r.setUp(ctx, t, user)
	if err != nil && !madeNoUser(err) && !errors.Is(err, errTaskFailed) {
		r.ledger.keepOpen(user)
	}
	switch {
	case err == nil:
		reached := r.addNewcomers(t, user, answered(t, hosts))
		r.inspectAll(ctx, t, user, hosts)
		r.cleanUp(ctx, reached, users)
	case madeNoUser(err):
		r.miss(t.members, causeOf(err), err.Error())
		r.ledger.close(t, user)
		r.cleanUp(ctx, t, strays)
	case t.id != "" && causeOf(err) == vmfacts.SilentAgent:
		r.missSilent(ctx, t.members[0], users, err)
	case causeOf(err) == vmfacts.SilentAgent:
		r.visitOneByOne(ctx, t, user, err)
	case len(t.members) == 1 || ctx.Err() != nil || r.client.stalled.Load() || causeOf(err) == vmfacts.Windows:
		r.miss(t.members, causeOf(err), err.Error())
		r.cleanUp(ctx, t, users)
	default:
		r.visitOneByOne(ctx, t, user, err)
	}
}

var errNotTried = errors.New("the director's workers take up no task")

func (r *round) setUp(ctx context.Context, t target, user string) ([]boshdirector.SSHResp, error) {
	if r.client.workers.Acquire(ctx, 1) != nil {
		return nil, errNotTried
	}
	defer r.client.workers.Release(1)
	if r.client.stalled.Load() || ctx.Err() != nil {
		return nil, errNotTried
	}
	r.ledger.open(t, user)
	return r.client.setUp(ctx, t, user, r.key.public)
}

func madeNoUser(err error) bool {
	refused, wasRefused := errors.AsType[*refusal](err)
	// A gateway's 502 or 504 may hide a task that did start.
	return wasRefused && refused.status < 500 || errors.Is(err, errNotTried) || causeOf(err) == vmfacts.Deleted
}

// visitOneByOne follows a group's task that failed at one VM, and so gave no result for any.
func (r *round) visitOneByOne(ctx context.Context, t target, stray string, failure error) {
	// If the list cannot be had, only the VMs that we know of can be named.
	listed, _ := listMembers(context.WithoutCancel(ctx), r.client.api, t.deployment)
	var visits sync.WaitGroup
	for i, m := range r.addNewcomers(t, stray, listed).members {
		chosen := i < len(t.members)
		visits.Go(func() {
			switch silent := m.wasSilentIn(failure); {
			case chosen && silent:
				r.missSilent(ctx, m, []string{stray}, failure)
			case chosen:
				r.visit(ctx, m.alone(), stray)
			case silent:
				// No result has a place for this VM, so the ledger goes on naming it.
				_, _ = r.client.queueCleanUp(ctx, m.alone(), []string{stray})
			default:
				r.cleanUp(ctx, m.alone(), []string{stray})
			}
		})
	}
	visits.Wait()
}

// wasSilentIn reports whether a task failed because this VM's agent did not answer. The director cuts the message
// short, so it may hold only one of the two ids.
func (m *member) wasSilentIn(failure error) bool {
	named := func(id string) bool { return id != "" && strings.Contains(failure.Error(), id) }
	return causeOf(failure) == vmfacts.SilentAgent && (named(m.ID) || named(m.AgentID))
}

// missSilent gives up on a VM whose agent did not answer the setup. NATS keeps no request for an agent that is gone,
// so it has no user. One that is only slow takes its requests in order, so a clean-up is sent after the setup. Waiting
// for that would cost another 45 s.
func (r *round) missSilent(ctx context.Context, m *member, users []string, failure error) {
	detail := failure.Error()
	queued, err := r.client.queueCleanUp(ctx, m.alone(), users)
	if err == nil {
		r.ledger.close(m.alone(), users...)
		detail += fmt.Sprintf(". Task %d is queued to remove %s, in case the agent is only slow",
			queued.ID, strings.Join(users, " and "))
	}
	r.miss([]*member{m}, vmfacts.SilentAgent, detail)
}

// answered returns the VMs that a setup reached.
func answered(t target, hosts []boshdirector.SSHResp) []*member {
	members := make([]*member, len(hosts))
	for i, host := range hosts {
		members[i] = &member{deployment: t.deployment, Group: t.group, ID: host.ID}
	}
	return members
}

// addNewcomers returns the target with the VMs that joined its group after we listed it. A group's task makes the
// user on those too.
func (r *round) addNewcomers(t target, user string, current []*member) target {
	known := map[string]bool{}
	for _, m := range t.members {
		known[m.ID] = true
	}
	t.members = slices.Clip(t.members)
	for _, m := range current {
		if m.Group == t.group && !known[m.ID] {
			t.members = append(t.members, m)
			r.ledger.open(m.alone(), user)
		}
	}
	return t
}

func (r *round) inspectAll(ctx context.Context, t target, user string, hosts []boshdirector.SSHResp) {
	ctx, cancel := context.WithDeadline(ctx, r.ledger.opened(user).Add(leaseTime))
	defer cancel()
	var inspections sync.WaitGroup
	for _, m := range t.members {
		at := slices.IndexFunc(hosts, func(host boshdirector.SSHResp) bool { return host.ID == m.ID })
		switch {
		case at < 0:
			r.miss([]*member{m}, vmfacts.Deleted, "the ssh task found no VM for it")
		case hosts[at].Status != "success":
			r.miss([]*member{m}, vmfacts.SetupFailed, "its agent answered "+hosts[at].Status)
		default:
			inspections.Go(func() { r.inspectOne(ctx, m, user, hosts[at]) })
		}
	}
	inspections.Wait()
}

func (r *round) inspectOne(ctx context.Context, m *member, user string, host boshdirector.SSHResp) {
	if r.logins.Acquire(ctx, 1) != nil {
		r.miss([]*member{m}, vmfacts.SetupFailed, "its turn did not come in time")
		return
	}
	defer r.logins.Release(1)
	seen, err := r.logIn(ctx, user, host)
	if err != nil {
		unseen := asUnseen(err)
		r.miss([]*member{m}, unseen.Cause, unseen.Detail)
		return
	}
	m.seen = seen
	r.advance(1)
}

func asUnseen(err error) *vmfacts.Unseen {
	if unseen, known := errors.AsType[*vmfacts.Unseen](err); known {
		return unseen
	}
	return &vmfacts.Unseen{Cause: vmfacts.ScriptFailed, Detail: err.Error()}
}

func (r *round) miss(members []*member, cause vmfacts.Cause, detail string) {
	for _, m := range members {
		m.unseen = &vmfacts.Unseen{Cause: cause, Detail: tidy(detail)}
	}
	r.advance(len(members))
}
