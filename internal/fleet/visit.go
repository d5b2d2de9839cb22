package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshapi"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// visit makes a user on the target's VMs, inspects each, and removes the user whatever happened.
// strays are users that an earlier, failed task may have made there.
func (l *look) visit(ctx context.Context, t target, strays ...string) {
	user := newUser()
	users := append(slices.Clone(strays), user)
	hosts, err := l.setUp(ctx, t, user)
	if err != nil && !madeNoUser(err) && !errors.Is(err, errTaskFailed) {
		l.ledger.keepOpen(user)
	}
	switch {
	case err == nil:
		reached := l.addNewcomers(t, user, answered(t, hosts))
		l.inspectAll(ctx, t, user, hosts)
		l.cleanUp(ctx, reached, users)
	case madeNoUser(err):
		l.miss(t.members, causeOf(err), err.Error())
		l.ledger.close(t, user)
		l.cleanUp(ctx, t, strays)
	case t.id != "" && causeOf(err) == vmfacts.SilentAgent:
		l.missSilent(ctx, t.members[0], users, err)
	case causeOf(err) == vmfacts.SilentAgent:
		l.visitOneByOne(ctx, t, user, err)
	case len(t.members) == 1 || ctx.Err() != nil || l.client.stalled.Load() || causeOf(err) == vmfacts.Windows:
		l.miss(t.members, causeOf(err), err.Error())
		l.cleanUp(ctx, t, users)
	default:
		l.visitOneByOne(ctx, t, user, err)
	}
}

var errNotTried = errors.New("the director's workers start no task")

func (l *look) setUp(ctx context.Context, t target, user string) ([]boshdirector.SSHResp, error) {
	if l.client.workers.Acquire(ctx, 1) != nil {
		return nil, errNotTried
	}
	defer l.client.workers.Release(1)
	if l.client.stalled.Load() || ctx.Err() != nil {
		return nil, errNotTried
	}
	l.ledger.open(t, user)
	return l.client.setUp(ctx, t, user, l.key.public)
}

func madeNoUser(err error) bool {
	refused, wasRefused := errors.AsType[*boshapi.Refusal](err)
	// A gateway's 502 or 504 may hide a task that did start.
	return wasRefused && refused.Status < 500 || errors.Is(err, errNotTried) || causeOf(err) == vmfacts.Deleted
}

// visitOneByOne follows a group's task that failed at one VM, and so gave no result for any.
func (l *look) visitOneByOne(ctx context.Context, t target, stray string, failure error) {
	// If the list cannot be had, only the VMs that we know of can be named.
	listed, _ := listMembers(context.WithoutCancel(ctx), l.client.api, t.deployment)
	var visits sync.WaitGroup
	for i, m := range l.addNewcomers(t, stray, listed).members {
		chosen := i < len(t.members)
		visits.Go(func() {
			switch silent := m.wasSilentIn(failure); {
			case chosen && silent:
				l.missSilent(ctx, m, []string{stray}, failure)
			case chosen:
				l.visit(ctx, m.alone(), stray)
			case silent:
				// No result has a place for this VM, so the ledger goes on naming it.
				_, _ = l.client.queueCleanUp(ctx, m.alone(), []string{stray})
			default:
				l.cleanUp(ctx, m.alone(), []string{stray})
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
func (l *look) missSilent(ctx context.Context, m *member, users []string, failure error) {
	detail := failure.Error()
	queued, err := l.client.queueCleanUp(ctx, m.alone(), users)
	if err == nil {
		l.ledger.close(m.alone(), users...)
		detail += fmt.Sprintf(". Task %d is queued to remove %s, in case the agent is only slow",
			queued.ID, strings.Join(users, " and "))
	}
	l.miss([]*member{m}, vmfacts.SilentAgent, detail)
}

// answered returns the VMs that a setup reached.
func answered(t target, hosts []boshdirector.SSHResp) []*member {
	members := make([]*member, len(hosts))
	for i, host := range hosts {
		members[i] = &member{VM: boshapi.VM{Deployment: t.deployment, Group: t.group, ID: host.ID}}
	}
	return members
}

// addNewcomers returns the target with the VMs that joined its group after we listed it. A group's task makes the
// user on those too.
func (l *look) addNewcomers(t target, user string, current []*member) target {
	known := map[string]bool{}
	for _, m := range t.members {
		known[m.ID] = true
	}
	t.members = slices.Clip(t.members)
	for _, m := range current {
		if m.Group == t.group && !known[m.ID] {
			t.members = append(t.members, m)
			l.ledger.open(m.alone(), user)
		}
	}
	return t
}

func (l *look) inspectAll(ctx context.Context, t target, user string, hosts []boshdirector.SSHResp) {
	ctx, cancel := context.WithDeadline(ctx, l.ledger.opened(user).Add(leaseTime))
	defer cancel()
	var inspections sync.WaitGroup
	for _, m := range t.members {
		at := slices.IndexFunc(hosts, func(host boshdirector.SSHResp) bool { return host.ID == m.ID })
		switch {
		case at < 0:
			l.miss([]*member{m}, vmfacts.Deleted, "the ssh task found no VM for it")
		case hosts[at].Status != "success":
			l.miss([]*member{m}, vmfacts.SetupFailed, "its agent answered "+hosts[at].Status)
		default:
			inspections.Go(func() { l.inspectOne(ctx, m, user, hosts[at]) })
		}
	}
	inspections.Wait()
}

func (l *look) inspectOne(ctx context.Context, m *member, user string, host boshdirector.SSHResp) {
	l.awaitDirector()
	if l.logins.Acquire(ctx, 1) != nil {
		l.miss([]*member{m}, vmfacts.SetupFailed, "the time ran out before it was checked")
		return
	}
	defer l.logins.Release(1)
	seen, err := l.logIn(ctx, user, host, *m)
	if err != nil {
		unseen := asUnseen(err)
		l.miss([]*member{m}, unseen.Cause, unseen.Detail)
		return
	}
	m.seen = seen
	l.advance(1)
}

func asUnseen(err error) *vmfacts.Unseen {
	if unseen, known := errors.AsType[*vmfacts.Unseen](err); known {
		return unseen
	}
	return &vmfacts.Unseen{Cause: vmfacts.ScriptFailed, Detail: err.Error()}
}

func (l *look) miss(members []*member, cause vmfacts.Cause, detail string) {
	for _, m := range members {
		m.unseen = &vmfacts.Unseen{Cause: cause, Detail: tidy(detail)}
	}
	l.advance(len(members))
}
