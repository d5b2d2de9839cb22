package verify

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

const mostLowered = 3

// probe gives sync-dns work: a canary to remove, and agents to bring back. A nil probe does nothing.
type probe struct {
	store    *store.Store
	lifetime time.Duration

	canary   string // the agent id of the row that is, or may be, in the table
	planted  bool
	lowered  []dnsblob.VM // as they stood before, until they come back
	doubtful []dnsblob.VM // lowering them got no answer
	made     bool         // lowering has been tried to the end, even if no agent stood at the latest version
	returned bool
	// resent is set once an agent is back at the very version that it had, which no newer publish explains.
	resent bool
}

// renew plants what is missing. After a crash, or a broadcast that proved nothing, it plants again.
func (p *probe) renew(ctx context.Context, now store.Sighting, ticked, last bool) error {
	if p == nil || last {
		return nil
	}
	if !p.planted && !ticked {
		if err := p.plant(ctx, now); err != nil {
			return err
		}
	}
	if len(p.lowered) == 0 && (!p.returned || !ticked && now.CanaryBlind) {
		return p.lower(ctx, now)
	}
	return nil
}

func (p *probe) plant(ctx context.Context, now store.Sighting) error {
	for _, canary := range now.Canaries {
		if canary == p.canary || expired(canary, now.TakenAt) {
			if err := p.store.RemoveCanary(ctx, canary); err != nil {
				return err
			}
		}
	}
	p.canary = fmt.Sprintf("%s%d-%s", store.CanaryPrefix, now.TakenAt.Add(p.lifetime).Unix(), uuid.NewString()[:8])
	err := p.store.AddCanary(ctx, p.canary)
	p.planted = err == nil
	return err
}

// expired tells a killed run's canary from a running one's, whose removal would pass for a tick.
func expired(canary string, now time.Time) bool {
	stamp, _, _ := strings.Cut(strings.TrimPrefix(canary, store.CanaryPrefix), "-")
	expiry, err := strconv.ParseInt(stamp, 10, 64)
	return err == nil && now.Unix() > expiry
}

// lower picks at random, so that the same few dead agents cannot fail every run.
func (p *probe) lower(ctx context.Context, now store.Sighting) error {
	var current []dnsblob.VM
	version := now.NewestVersion()
	for _, vm := range now.Receivers() {
		if vm.AckID != 0 && vm.Acked == version && version > 0 {
			current = append(current, vm)
		}
	}
	rand.Shuffle(len(current), func(i, j int) { current[i], current[j] = current[j], current[i] })
	for _, vm := range current[:min(mostLowered, len(current))] {
		moved, err := p.store.MoveAck(ctx, vm, vm.Acked, vm.Acked-1)
		if err != nil {
			// The write may have landed. Left in the list, one that did not would pass for an agent that came back.
			if p.raise(context.WithoutCancel(ctx), vm) != nil {
				p.doubtful = append(p.doubtful, vm)
			}
			return err
		}
		if moved {
			p.lowered = append(p.lowered, vm)
		}
	}
	p.made = true
	return nil
}

// update notes the agents that have come back, forgets deleted ones, and says whether sync-dns took the canary.
func (p *probe) update(now store.Sighting) (cameBack, canaryGone bool) {
	if p == nil {
		return false, false
	}
	var still []dnsblob.VM
	for _, vm := range now.Receivers() {
		switch at := p.indexOf(vm.AgentID); {
		case at < 0:
		case vm.Holds(p.lowered[at].Acked):
			p.returned, cameBack = true, true
			p.resent = p.resent || vm.Acked == p.lowered[at].Acked
		default:
			still = append(still, p.lowered[at])
		}
	}
	p.lowered = still
	if p.planted && !slices.Contains(now.Canaries, p.canary) {
		canaryGone = !expired(p.canary, now.TakenAt)
		p.canary, p.planted = "", false
	}
	return cameBack, canaryGone
}

// startOver forgets the answers that came before a crash.
func (p *probe) startOver() {
	if p != nil {
		p.returned, p.resent, p.made = false, false, false
	}
}

func (p *probe) indexOf(agentID string) int {
	return slices.IndexFunc(p.lowered, func(vm dnsblob.VM) bool { return vm.AgentID == agentID })
}

func (p *probe) isLowered(agentID string) bool { return p != nil && p.indexOf(agentID) >= 0 }

func (p *probe) answered() bool { return p == nil || p.returned || p.made && len(p.lowered) == 0 }

// hasRival reports another run's probe, whose putting back would look like a VM catching up.
func (p *probe) hasRival(seen store.Sighting) bool {
	return slices.ContainsFunc(seen.Canaries, func(canary string) bool {
		return (p == nil || canary != p.canary) && !expired(canary, seen.TakenAt)
	})
}

// restore takes the canary out last, so that another watch sees it for as long as acknowledgements may move.
func (p *probe) restore(ctx context.Context) (err error) {
	if p == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	for _, vm := range slices.Concat(p.lowered, p.stillDoubtful(ctx)) {
		err = cmp.Or(err, p.raise(ctx, vm))
	}
	if p.canary == "" {
		return err
	}
	return cmp.Or(err, twice(func() error { return p.store.RemoveCanary(ctx, p.canary) }))
}

// stillDoubtful drops the agents that a look shows were never lowered, as when the user may not write.
func (p *probe) stillDoubtful(ctx context.Context) []dnsblob.VM {
	if len(p.doubtful) == 0 {
		return nil
	}
	if now, err := p.store.Sight(ctx); err == nil {
		for _, vm := range now.Receivers() {
			p.doubtful = slices.DeleteFunc(p.doubtful, func(was dnsblob.VM) bool { return was.AgentID == vm.AgentID && vm.Holds(was.Acked) })
		}
	}
	return p.doubtful
}

func (p *probe) raise(ctx context.Context, vm dnsblob.VM) error {
	return twice(func() error {
		_, err := p.store.MoveAck(ctx, vm, vm.Acked-1, vm.Acked)
		return err
	})
}

// twice gets past a pooled connection that an interrupt has just cut.
func twice(write func() error) error {
	if write() == nil {
		return nil
	}
	return write()
}
