// Package fleet looks at deployed VMs: it logs in as `bosh ssh` does, runs one read-only script, and returns facts.
package fleet

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshapi"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/tunnel"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// LoginsAtOnce is how many VMs are looked at side by side.
const LoginsAtOnce = 16

// Options is which VMs the operator chose, and what to ask them.
type Options struct {
	Deployments, Instances []string // empty means all
	Questions
	Gateway Gateway
	// Director waits for what is being read of the director, whose blob need not be fetched from a VM. No VM is logged
	// in to until it returns. It may be nil, or return nil.
	Director func() *dnsblob.Snapshot

	// Stay is given each VM that was seen, before we log out. It is nil for a run that only looks.
	Stay func(context.Context, *Machine)

	// Progress is told how many VMs are done, from none to all. It may be nil.
	Progress func(done, total int)
	// Interrupted is told at once which users are still to be removed, in case we are killed first. It may be nil.
	Interrupted func([]vmfacts.Leftover)
}

// Questions are what the operator wants to know of each VM.
type Questions struct {
	Names []string
	// Since is how far back the logs are read.
	Since time.Duration
	// Containers has each distinct container's nameserver asked too.
	Containers bool
}

// LookResult is a look, with the files that it found.
type LookResult struct {
	Look *vmfacts.Look
	Held []dnsblob.Held
}

// look is one look under way.
type look struct {
	client        *client
	route         *route
	key           loginKey
	logins        *semaphore.Weighted
	ledger        *ledger
	inspector     *inspector
	awaitDirector func()
	stay          func(context.Context, *Machine)

	progress    func(done, total int)
	mutex       sync.Mutex
	done, total int
}

// Ask looks at the chosen VMs. proxy is BOSH_ALL_PROXY, or nil. A VM that cannot be seen is a fact, not an error.
// The Look comes with a late error too, for the sake of its Leftovers.
func Ask(ctx context.Context, api boshapi.API, proxy tunnel.Dialer, options Options) (LookResult, error) {
	listing, stopListing := context.WithCancel(ctx)
	defer stopListing()
	list := startListing(listing, api, options.Deployments)
	l, err := newLook(api, proxy, options)
	if err != nil {
		return LookResult{}, err
	}
	defer l.route.close()
	chosen, err := options.choose(list)
	if ctx.Err() != nil {
		return LookResult{}, fault.Interruption()
	}
	if err != nil {
		return LookResult{}, err
	}
	told := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		l.tell(options.Interrupted)
		close(told)
	})
	l.visitAll(ctx, chosen)
	if !stop() {
		<-told
	}
	noteDeleted(ctx, api, chosen)
	result := l.inspector.gather(chosen)
	result.Look.Leftovers = append(l.ledger.leftovers(), l.othersUsers(chosen)...)
	result.Look.Swept = l.ledger.swept
	result.Look.Deployed = l.client.deployedMeanwhile(ctx)
	all, err := list.all()
	if ctx.Err() != nil {
		return result, fault.Interruption()
	}
	if err != nil {
		return result, err
	}
	result.Look.LeftOut = countLeftOut(all.members, chosen)
	return result, forbidden(chosen)
}

func newLook(api boshapi.API, proxy tunnel.Dialer, options Options) (*look, error) {
	route, err := newRoute(proxy, options.Gateway)
	if err != nil {
		return nil, err
	}
	key, err := processLoginKey()
	inspector := &inspector{Questions: options.Questions, mayAct: options.Stay != nil}
	awaitDirector := sync.OnceFunc(func() {
		if options.Director != nil {
			inspector.recordsCache.addDirectorBlob(options.Director())
		}
	})
	return &look{
		awaitDirector: awaitDirector,
		client:        newClient(api),
		route:         route,
		key:           key,
		logins:        semaphore.NewWeighted(LoginsAtOnce),
		ledger:        newLedger(),
		inspector:     inspector,
		stay:          options.Stay,
		progress:      options.Progress,
	}, err
}

// visitAll keeps few groups open at a time, so that no user exists for long before it is used.
func (l *look) visitAll(ctx context.Context, chosen []*member) {
	// Its end stops the following of clean-ups that are left queued.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	l.total = len(chosen)
	l.advance(0)
	open := make(chan struct{}, LoginsAtOnce)
	var visits sync.WaitGroup
	for _, t := range targets(chosen) {
		open <- struct{}{}
		visits.Go(func() {
			l.visit(ctx, t)
			<-open
		})
	}
	visits.Wait()
}

func (l *look) advance(vms int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.done += vms
	if l.progress != nil {
		l.progress(l.done, l.total)
	}
}

// tell shares the lock with advance, since both write to the operator's terminal.
func (l *look) tell(interrupted func([]vmfacts.Leftover)) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.progress = nil
	if interrupted != nil {
		interrupted(l.ledger.leftovers())
	}
}

// noteDeleted tells a VM that went away during the look from one that is there and cannot be reached.
func noteDeleted(ctx context.Context, api boshapi.API, chosen []*member) {
	current := map[string][]*member{}
	for _, m := range chosen {
		if m.unseen == nil || m.unseen.Cause == vmfacts.Deleted {
			continue
		}
		if _, listed := current[m.Deployment]; !listed {
			members, err := listMembers(ctx, api, m.Deployment)
			if err != nil {
				return
			}
			current[m.Deployment] = members
		}
		if !slices.ContainsFunc(current[m.Deployment], func(now *member) bool { return now.AgentID == m.AgentID }) {
			m.unseen = &vmfacts.Unseen{Cause: vmfacts.Deleted, Detail: "the director no longer lists it"}
		}
	}
}

// forbidden makes an error of a login that may enter no VM at all.
func forbidden(chosen []*member) error {
	allowed := func(m *member) bool { return m.unseen == nil || m.unseen.Cause != vmfacts.Forbidden }
	if len(chosen) == 0 || slices.ContainsFunc(chosen, allowed) {
		return nil
	}
	return fault.New(fault.Failed, "This login may read the director, but may not use `bosh ssh`, which --vms needs.",
		"Log in as an admin of the director, or of the deployment's team.")
}
