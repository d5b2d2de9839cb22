package fleet

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"
	"github.com/google/uuid"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	// A run uses a user for leaseTime at most, so one older than sweepAge belongs to no run that is still going.
	leaseTime = 20 * time.Minute
	sweepAge  = 30 * time.Minute
	// Agents before v2.418 cannot delete a user until its last process has ended.
	logoutTime = 10 * time.Second
)

// ourUser is 20 characters, the most that Windows takes. bosh's own users have only hex digits after "bosh_".
var ourUser = regexp.MustCompile(`^bosh_dnsr_[0-9a-f]{10}$`)

func newUser() string { return "bosh_dnsr_" + strings.ReplaceAll(uuid.NewString(), "-", "")[:10] }

// visit makes a user on the target's VMs, looks at each, and removes the user whatever happened.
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
		r.lookAtAll(ctx, t, user, hosts)
		r.cleanUp(ctx, t, users)
	case madeNoUser(err):
		r.miss(t.members, causeOf(err), err.Error())
		r.ledger.close(t, user)
		r.cleanUp(ctx, t, strays)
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

// visitOneByOne follows a task that failed at one VM, and so gave no result for any.
func (r *round) visitOneByOne(ctx context.Context, t target, stray string, failure error) {
	var visits sync.WaitGroup
	// This stops at the same VM, but it covers those that joined the group after we listed it.
	visits.Go(func() { _ = r.client.cleanUp(context.WithoutCancel(ctx), t, []string{stray}) })
	for _, m := range t.members {
		blamed := strings.Contains(failure.Error(), m.ID) || m.AgentID != "" && strings.Contains(failure.Error(), m.AgentID)
		if blamed && causeOf(failure) == vmfacts.SilentAgent {
			// Asking it again would cost another 45 s.
			r.miss([]*member{m}, vmfacts.SilentAgent, failure.Error())
			visits.Go(func() { r.cleanUp(ctx, m.alone(), []string{stray}) })
			continue
		}
		visits.Go(func() { r.visit(ctx, m.alone(), stray) })
	}
	visits.Wait()
}

func (r *round) lookAtAll(ctx context.Context, t target, user string, hosts []boshdirector.SSHResp) {
	ctx, cancel := context.WithDeadline(ctx, r.ledger.opened(user).Add(leaseTime))
	defer cancel()
	var looks sync.WaitGroup
	for _, m := range t.members {
		at := slices.IndexFunc(hosts, func(host boshdirector.SSHResp) bool { return host.ID == m.ID })
		switch {
		case at < 0:
			r.miss([]*member{m}, vmfacts.Deleted, "the ssh task found no VM for it")
		case hosts[at].Status != "success":
			r.miss([]*member{m}, vmfacts.SetupFailed, "its agent answered "+hosts[at].Status)
		default:
			looks.Go(func() { r.lookAt(ctx, m, user, hosts[at]) })
		}
	}
	looks.Wait()
}

func (r *round) lookAt(ctx context.Context, m *member, user string, host boshdirector.SSHResp) {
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

// cleanUp removes the users, and with them those that dead runs left on the same VMs. It outlasts an interrupt.
func (r *round) cleanUp(ctx context.Context, t target, users []string) {
	if len(users) == 0 {
		return
	}
	abandoned := t.abandoned()
	all := slices.Concat(users, abandoned)
	err := r.client.cleanUp(context.WithoutCancel(ctx), t, all)
	if worthRetrying(err) && len(t.members) == 1 && !r.client.stalled.Load() {
		_ = fault.Pause(ctx, logoutTime)
		err = r.client.cleanUp(context.WithoutCancel(ctx), t, all)
	}
	switch {
	case err == nil || causeOf(err) == vmfacts.Deleted:
		r.ledger.close(t, users...)
		r.ledger.countSwept(len(abandoned))
	case len(t.members) > 1 && !r.client.stalled.Load():
		// The task stopped at one VM, and never reached those after it.
		var each sync.WaitGroup
		for _, m := range t.members {
			each.Go(func() { r.cleanUp(ctx, m.alone(), users) })
		}
		each.Wait()
	default:
		r.ledger.open(t, abandoned...)
	}
}

func worthRetrying(err error) bool { return err != nil && causeOf(err) == vmfacts.SetupFailed }

// abandoned lists the users on the target's VMs whose runs must be over.
func (t target) abandoned() (users []string) {
	for _, m := range t.members {
		if m.seen == nil {
			continue
		}
		for _, guest := range m.seen.guests {
			if guest.age > sweepAge && !slices.Contains(users, guest.name) {
				users = append(users, guest.name)
			}
		}
	}
	return users
}
