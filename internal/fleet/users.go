package fleet

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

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

// cleanUp removes the users, and with them those that dead runs left on the same VMs. It outlasts an interrupt.
func (l *look) cleanUp(ctx context.Context, t target, users []string) {
	if len(users) == 0 {
		return
	}
	abandoned := t.abandoned()
	all := slices.Concat(users, abandoned)
	err := l.client.cleanUp(ctx, t, all)
	if worthRetrying(err) && len(t.members) == 1 && !l.client.stalled.Load() {
		_ = fault.Pause(ctx, logoutTime)
		err = l.client.cleanUp(ctx, t, all)
	}
	switch {
	case err == nil || causeOf(err) == vmfacts.Deleted:
		l.ledger.close(t, users...)
		l.ledger.countSwept(len(abandoned))
	case len(t.members) > 1 && !l.client.stalled.Load():
		l.cleanUpOneByOne(ctx, t, users, err)
	default:
		l.ledger.open(t, abandoned...)
	}
}

// cleanUpOneByOne follows a task that stopped at one VM, and never reached those after it.
func (l *look) cleanUpOneByOne(ctx context.Context, t target, users []string, failure error) {
	var each sync.WaitGroup
	for _, m := range t.members {
		alone := m.alone()
		if m.wasSilentIn(failure) {
			// Asking it again would cost another 45 s. It stays in the ledger.
			l.ledger.open(alone, alone.abandoned()...)
			continue
		}
		each.Go(func() { l.cleanUp(ctx, alone, users) })
	}
	each.Wait()
}

func worthRetrying(err error) bool { return err != nil && causeOf(err) == vmfacts.SetupFailed }

// abandoned lists the users on the target's VMs whose runs must be over.
func (t target) abandoned() (users []string) {
	for _, m := range t.members {
		if m.seen == nil {
			continue
		}
		for _, user := range m.seen.temporaryUsers {
			if user.age > sweepAge && !slices.Contains(users, user.name) {
				users = append(users, user.name)
			}
		}
	}
	return users
}

// othersUsers lists the users of other runs that are too young to sweep.
func (l *look) othersUsers(chosen []*member) (users []vmfacts.Leftover) {
	for _, m := range chosen {
		if m.seen == nil {
			continue
		}
		for _, user := range m.seen.temporaryUsers {
			if user.age <= sweepAge && l.ledger.opened(user.name).IsZero() {
				users = append(users, vmfacts.Leftover{Instance: m.name(), User: user.name, Foreign: true})
			}
		}
	}
	return users
}
