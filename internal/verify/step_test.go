package verify

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

var (
	noon    = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	primary = store.Server{ID: "primary", Connection: 1}
)

// bench plays a director to Step, with no I/O. A test changes its fields between rounds.
type bench struct {
	t       *testing.T
	state   State
	elapsed time.Duration

	server      store.Server
	clock       session.Clock
	version     int64
	acks        []int64
	markers     []store.Marker
	markersStay bool
	busy        bool
	// hidesWrites makes reads miss what the probe writes, and refusesWrites makes those fail.
	hidesWrites, refusesWrites bool
	// lagsBehindAcks makes reads show each marker, and none of the lowering that follows it.
	lagsBehindAcks bool
	// answersAtOnce makes the agents answer between the probe's writes and the next poll.
	answersAtOnce bool
	process       ProcessStatus
	api           APIAnswer
	deployed      []vmcheck.Verdict
	names         []string
	duringLook    func()
	damage        func(*dnsblob.Snapshot)
}

func newBench(t *testing.T, options Options, process ProcessStatus) *bench {
	options.Timeout = cmp.Or(options.Timeout, time.Minute)
	return &bench{
		t: t, state: Start(options, process), process: process,
		server: primary, clock: session.Clock{Now: noon}, version: 7, acks: []int64{7, 7},
	}
}

func (b *bench) snapshot() *dnsblob.Snapshot {
	s := &dnsblob.Snapshot{
		TakenAt: noon, Director: dnsblob.Director{Engine: dnsblob.Postgres, Schema: dnsblob.SchemaV269, Version: "270.7.0"},
		Content: dnsblob.Content{State: dnsblob.ContentUnread},
		Blobs: []dnsblob.Blob{{BlobRow: dnsblob.BlobRow{
			ID: b.version, BlobID: new(int64(1)), Version: new(b.version), CreatedAt: new(noon.Add(-time.Minute)),
		}}},
	}
	for i, acked := range b.acks {
		if b.lagsBehindAcks {
			acked = b.version
		}
		id := int64(i + 1)
		s.Instances = append(s.Instances, dnsblob.Instance{ID: id, Deployment: "shop", Group: "web", UUID: fmt.Sprint(id),
			VMs: []dnsblob.VM{{AgentID: fmt.Sprint("agent-", id), Active: true, AckID: id, Acked: acked}}})
	}
	if b.damage != nil {
		b.damage(s)
	}
	return s
}

func (b *bench) observe() (seen Observation) {
	s := b.snapshot()
	switch b.state.Phase {
	case Opening, Confirming:
		seen.Snapshot = &JudgedSnapshot{SourcedSnapshot: session.SourcedSnapshot{Snapshot: s, Server: b.server}, Report: dnsblob.Audit(s)}
	case AskingVMs:
		s.VMs = &vmfacts.Look{Names: b.names}
		seen.VMs = &JudgedSnapshot{SourcedSnapshot: session.SourcedSnapshot{Snapshot: s, Server: b.server}, Report: dnsblob.Report{VMs: b.deployed}}
		if b.duringLook != nil {
			b.duringLook()
		}
		after := b.snapshot()
		seen.Snapshot = &JudgedSnapshot{SourcedSnapshot: session.SourcedSnapshot{Snapshot: after, Server: b.server}, Report: dnsblob.Audit(after)}
	case ReadingFiles: // the bench's VMs have no records
		for _, instance := range s.Instances {
			s.Held = append(s.Held, dnsblob.Held{Holders: []string{instance.Name()}, Version: b.version})
		}
		seen.Files = &JudgedSnapshot{SourcedSnapshot: session.SourcedSnapshot{Snapshot: s}}
	case AskingAPI:
		seen.API = new(b.api)
	case ReadingTables, ReadingBack:
		table := store.BlobTable{Moment: store.Moment{Server: b.server, DatabaseTime: noon}, Director: s.Director, Blobs: s.Blobs}
		seen.Poll = &Poll{Clock: b.clock, Busy: b.busy, Deliveries: store.Deliveries{
			BlobTable: table, Instances: s.Instances, Markers: slices.Clone(b.markers), MarkersStay: b.markersStay,
		}}
	case Probing:
		seen.Receipt, seen.Failure = b.write(b.state.Order)
	case Resting, Done:
		b.elapsed += b.state.Rest
	}
	seen.Elapsed = b.elapsed
	seen.Process = b.process
	b.process.Events = nil
	return seen
}

func (b *bench) write(order Order) (*Receipt, error) {
	if b.refusesWrites {
		return &Receipt{Added: Denied}, errors.New("permission denied")
	}
	matched := func(n int) []Reply { return slices.Repeat([]Reply{Matched}, n) }
	receipt := &Receipt{PutBack: matched(len(order.PutBack)), Removed: matched(len(order.Remove)), Lowered: matched(len(order.Lower))}
	if order.Add != nil {
		receipt.Added = Matched
	}
	if b.hidesWrites {
		return receipt, nil
	}
	for i, vm := range order.PutBack {
		switch {
		case int(vm.AckID) > len(b.acks): // the VM has been deleted
		case b.acks[vm.AckID-1] == vm.Acked-1:
			b.acks[vm.AckID-1] = vm.Acked
		default:
			receipt.PutBack[i] = Unmatched
		}
	}
	b.markers = slices.DeleteFunc(b.markers, func(marker store.Marker) bool { return hasMarker(order.Remove, marker) })
	if order.Add != nil {
		b.markers = append(b.markers, *order.Add)
	}
	for _, vm := range order.Lower {
		b.acks[vm.AckID-1] = vm.Acked - 1
	}
	if b.answersAtOnce {
		b.acknowledge()
	}
	return receipt, nil
}

// round steps until the watch next rests, or ends.
func (b *bench) round() {
	for first := true; b.state.Phase != Done && (first || b.state.Phase != Resting); first = false {
		before := fmt.Sprintf("%+v", b.state)
		next := Step(b.state, b.observe())
		if fmt.Sprintf("%+v", b.state) != before {
			b.t.Fatal("Step changed the state that it was given")
		}
		b.state = next
	}
}

func (b *bench) wait(length time.Duration) {
	for until := b.elapsed + length; b.state.Phase != Done && b.elapsed < until; {
		b.round()
	}
}

func (b *bench) acknowledge() { b.acks = slices.Repeat([]int64{b.version}, len(b.acks)) }

func (b *bench) pass() {
	b.acknowledge()
	if !b.markersStay {
		b.markers = nil
	}
}

func (b *bench) log(events ...dnsblob.LogEvent) { b.process.Events = events }

func addEmptyRow(s *dnsblob.Snapshot) {
	s.Blobs = append(s.Blobs, dnsblob.Blob{BlobRow: dnsblob.BlobRow{ID: 8}})
}

func TestWhatEachHistoryComesTo(t *testing.T) {
	probing, onVM := Options{Probe: true}, ProcessStatus{HasLog: true, LogShowsPasses: true, PID: 100}
	asking := Options{Probe: true, AsksVMs: true}
	holding := func(version int64) vmcheck.Verdict {
		return vmcheck.Verdict{Status: vmcheck.OK, RecordsVersion: &version}
	}
	skipped := func(reason vmfacts.Cause) vmcheck.Verdict {
		return vmcheck.Verdict{Status: vmcheck.Skipped, Reason: reason}
	}
	unreachable := vmcheck.Verdict{Status: vmcheck.Unreachable}
	silent := vmcheck.Verdict{Status: vmcheck.Fault, RecordsVersion: new(int64(7)), Silent: true}
	passTo := func(vms ...vmcheck.Verdict) func(*bench) { return func(b *bench) { b.pass(); b.deployed = vms } }
	loseNATS := func(b *bench) {
		b.damage = func(s *dnsblob.Snapshot) { s.SyncDNS = &dnsblob.SyncDNS{Last: dnsblob.LogTick, LostNATS: true} }
	}
	for name, c := range map[string]struct {
		options       Options
		process       ProcessStatus
		before, after func(*bench)
		verdict       proof.Verdict
		reason        Reason
		probeLeft     bool
	}{
		"a pass under the probe": {options: probing, after: (*bench).pass, verdict: proof.Recovered, reason: PassRemovedMarker},
		"a dead process":         {options: probing, verdict: proof.Failed, reason: MarkerRemains, probeLeft: true},
		"a broadcast answers the probe, and the marker stays": {
			options: probing, after: (*bench).acknowledge, verdict: proof.Failed, reason: MarkerRemains, probeLeft: true,
		},
		"the log shows a pass, and the marker stays": {
			options: probing, process: onVM, after: func(b *bench) { b.acknowledge(); b.log(dnsblob.LogTick) },
			verdict: proof.Failed, reason: MarkerRemains, probeLeft: true,
		},
		"a pass that updates no VM": {
			options: probing, after: func(b *bench) { b.markers = nil }, verdict: proof.Failed, reason: ProbeIgnored, probeLeft: true,
		},
		"a failover to a server that never had the marker": {
			options: probing, after: func(b *bench) { b.pass(); b.server = store.Server{ID: "replica", Connection: 2} },
			verdict: proof.Failed, reason: MarkerRemains, probeLeft: true,
		},
		"a new connection to the same server": {
			options: probing, after: func(b *bench) { b.pass(); b.server.Connection++ },
			verdict: proof.Failed, reason: MarkerRemains, probeLeft: true,
		},
		"a standby answers": {
			options: probing, after: func(b *bench) { b.pass(); b.server.Standby = true },
			verdict: proof.Unproven, reason: OnStandby, probeLeft: true,
		},
		"reads never show the probe": {
			options: probing, before: func(b *bench) { b.hidesWrites = true }, verdict: proof.Unproven, reason: MarkerUnread, probeLeft: true,
		},
		"reads show the marker and not the lowering, so VMs seem to come back": {
			options: probing, before: func(b *bench) { b.lagsBehindAcks, b.markersStay = true, true },
			verdict: proof.Unproven, reason: MarkerCannotGo, probeLeft: true,
		},
		"and a pass that updates no VM removes the marker": {
			options: probing, before: func(b *bench) { b.lagsBehindAcks = true }, after: func(b *bench) { b.markers = nil },
			verdict: proof.Unproven, reason: ProbeNotMade, probeLeft: true,
		},
		"VMs come back before they are ever seen low": {
			options: probing, before: func(b *bench) { b.answersAtOnce = true }, after: (*bench).pass,
			verdict: proof.Recovered, reason: ProbeResent,
		},
		"a crash just before the marker goes": {
			options: probing, process: onVM, after: func(b *bench) { b.pass(); b.log(dnsblob.LogCrash) },
			verdict: proof.Failed, reason: Crashed, probeLeft: true,
		},
		"markers stay, and a VM comes back on an idle director": {
			options: probing, before: func(b *bench) { b.markersStay = true }, after: (*bench).pass,
			verdict: proof.Recovered, reason: PassByCatchUp, probeLeft: true,
		},
		"markers stay, and a task is running": {
			options: probing, before: func(b *bench) { b.markersStay, b.busy = true, true },
			after: func(b *bench) { b.pass(); b.acks = nil }, verdict: proof.Unproven, reason: MarkerCannotGo, probeLeft: true,
		},
		"a pass in the log": {process: onVM, after: func(b *bench) { b.log(dnsblob.LogTick) }, verdict: proof.Recovered, reason: PassInLog},
		"a pass with no version in the log": {
			process: onVM, after: func(b *bench) { b.log(dnsblob.LogBlankTick) }, verdict: proof.Unproven, reason: NoPassSeen,
		},
		"a pass, then a crash": {
			process: onVM, after: func(b *bench) { b.log(dnsblob.LogTick, dnsblob.LogCrash) }, verdict: proof.Failed, reason: Crashed,
		},
		"a pass, then a new pid": {
			process: onVM, after: func(b *bench) { b.log(dnsblob.LogTick); b.process.PID++ }, verdict: proof.Unproven, reason: RunsWithoutPass,
		},
		"nothing to see from a jumpbox": {verdict: proof.Unproven, reason: PassOutOfSight},
		"a VM catches up": {
			before: func(b *bench) { b.acks[0] = 3 }, after: (*bench).acknowledge, verdict: proof.Recovered, reason: BlobTaken,
		},
		"a VM catches up soon after a publish, by a clock that is a guess": {
			before: func(b *bench) { b.acks[0], b.clock.Guessed = 3, true }, after: (*bench).acknowledge,
			verdict: proof.Unproven, reason: PassOutOfSight,
		},
		"a VM catches up soon after a publish that the watch saw, whatever its date": {
			before: func(b *bench) { b.acks[0] = 3 }, after: func(b *bench) { b.version++; b.wait(5 * time.Second); b.acknowledge() },
			verdict: proof.Unproven, reason: PassOutOfSight,
		},
		"a VM catches up long after that": {
			before: func(b *bench) { b.acks[0] = 3 }, after: func(b *bench) { b.version++; b.wait(20 * time.Second); b.acknowledge() },
			verdict: proof.Recovered, reason: PassByCatchUp,
		},
		"a VM catches up beside another run's marker": {
			before: func(b *bench) { b.acks[0], b.markers = 3, []store.Marker{store.NewMarker(noon, 1, nil)} },
			after:  (*bench).acknowledge, verdict: proof.Unproven, reason: PassOutOfSight,
		},
		"a VM lags": {
			process: onVM, before: func(b *bench) { b.acks[0] = 3 }, after: func(b *bench) { b.log(dnsblob.LogTick) },
			verdict: proof.Failed, reason: LagDespitePass,
		},
		"a VM may lag": {
			options: Options{AllowLagging: 1}, process: onVM, before: func(b *bench) { b.acks[0] = 3 },
			after: func(b *bench) { b.log(dnsblob.LogTick) }, verdict: proof.Recovered, reason: LagAllowed,
		},
		"a row breaks during the watch": {
			options: probing, verdict: proof.Failed, reason: FindingRemains, probeLeft: true,
			after: func(b *bench) { b.damage = addEmptyRow },
		},
		"nothing is published": {
			before:  func(b *bench) { b.damage = func(s *dnsblob.Snapshot) { s.Blobs, s.Instances = nil, nil } },
			verdict: proof.Unproven, reason: NothingPublished,
		},
		"the VMs hold it":                         {options: asking, after: passTo(holding(7), skipped(vmfacts.Windows)), verdict: proof.Recovered, reason: VMsAnswer},
		"a VM's file is not what it acknowledged": {options: asking, after: passTo(holding(7), holding(6)), verdict: proof.Failed, reason: VMsBehind},
		"a VM cannot be asked":                    {options: asking, after: passTo(holding(7), unreachable), verdict: proof.Unproven, reason: VMsUnreached},
		"no VM can be asked":                      {options: asking, after: passTo(skipped(vmfacts.Windows)), verdict: proof.Unproven, reason: NoVMJudged},
		"a file that arrives just after a repair": {
			options: Options{Probe: true, AsksVMs: true, HeldPredates: true}, verdict: proof.Recovered, reason: VMsAnswer,
			after: func(b *bench) { passTo(holding(6))(b); b.round(); passTo(holding(7))(b) },
		},
		"a publish fails during the look": {
			options: asking, after: passTo(holding(7)), verdict: proof.Failed, reason: FindingRemains,
			before: func(b *bench) { b.duringLook = func() { b.damage = addEmptyRow } },
		},
		"a publish is under way as the look ends": {
			options: asking, after: passTo(holding(7)), verdict: proof.Recovered, reason: VMsAnswer,
			before: func(b *bench) {
				b.duringLook = func() {
					b.damage = addEmptyRow
					b.duringLook = func() { b.damage = nil }
				}
			},
		},
		"the connection drops while it idles through the look": {
			options: asking, after: passTo(holding(7)), verdict: proof.Recovered, reason: VMsAnswer,
			before: func(b *bench) { b.duringLook = func() { b.server.Connection++ } },
		},
		"another server answers after the look": {
			options: asking, after: passTo(holding(7)), verdict: proof.Unproven, reason: MarkerUnread,
			before: func(b *bench) { b.duringLook = func() { b.server.ID = "replica" } },
		},
		"a VM has no jobs":       {options: asking, after: passTo(holding(7), skipped(vmcheck.NoJobs)), verdict: proof.Recovered, reason: VMsAnswer},
		"no VM has any":          {options: asking, after: passTo(skipped(vmcheck.NoJobs)), verdict: proof.Unproven, reason: NoVMJudged},
		"a VM is being deployed": {options: asking, after: passTo(holding(7), skipped(vmcheck.Deploying)), verdict: proof.Unproven, reason: VMsDeploying},
		"one with another fault is too": {
			options: asking, after: passTo(vmcheck.Verdict{Status: vmcheck.Fault, RecordsVersion: new(int64(7)), Excused: vmcheck.Deploying}),
			verdict: proof.Unproven, reason: VMsDeploying,
		},
		"a VM is skipped for another reason": {options: asking, after: passTo(holding(7), skipped("other")), verdict: proof.Unproven, reason: VMsDeploying},
		"a VM's resolver is silent":          {options: asking, after: passTo(holding(7), silent), verdict: proof.Failed, reason: ResolversSilent},
		"a name was seen on no VM": {
			options: asking, before: func(b *bench) { b.names = []string{"db.internal"} }, after: passTo(holding(7)),
			verdict: proof.Unproven, reason: NamesNotSeen,
		},
		"NATS was lost, and a pass has nothing to send": {
			process: onVM, before: loseNATS, after: func(b *bench) { b.log(dnsblob.LogTick) },
			verdict: proof.Unproven, reason: PassWithoutNATS,
		},
		"NATS was lost, and a deploy answers the probe": {
			options: probing, process: onVM, before: loseNATS, after: (*bench).pass, verdict: proof.Unproven, reason: PassWithoutNATS,
		},
		"NATS was lost, and the log then shows that the probe was delivered": {
			options: probing, process: onVM, before: loseNATS, after: func(b *bench) { b.pass(); b.wait(time.Second); b.damage = nil },
			verdict: proof.Recovered, reason: PassRemovedMarker,
		},
		"a step is left": {options: Options{StepLeft: dnsblob.Publish}, verdict: proof.Failed, reason: StepIsLeft},
		"the API lists a VM that the tables lack": {
			before: func(b *bench) { b.api = APIAnswer{Exists: true, Unknown: []string{"x"}} }, verdict: proof.Failed, reason: APIListsOthers,
		},
		"the named API is down": {
			options: probing, after: (*bench).pass, verdict: proof.Unproven, reason: NamedAPIDown,
			before: func(b *bench) {
				b.api = APIAnswer{Exists: true, Named: true, Contact: director.Contact{Problem: "refused"}}
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, c.options, c.process)
			if c.before != nil {
				c.before(b)
			}
			b.round()
			if c.after != nil {
				c.after(b)
			}
			b.wait(time.Hour)
			result := b.state.Result()
			if result.Verdict != c.verdict || !slices.ContainsFunc(result.Evidence, func(e Evidence) bool { return e.Reason == c.reason }) {
				t.Errorf("got %s with %+v, want %s for reason %v", result.Verdict, result.Evidence, c.verdict, c.reason)
			}
			if left := !b.state.Ledger().IsEmpty(); left != c.probeLeft {
				t.Errorf("there is something to put back: %t", left)
			}
		})
	}
}

func TestAProbeThatCannotBeWrittenEndsTheWatchAtTheThirdTry(t *testing.T) {
	b := newBench(t, Options{Probe: true}, ProcessStatus{})
	b.refusesWrites = true
	b.wait(time.Hour)
	if result := b.state.Result(); result.Failure == nil || result.Ending() != fault.Failed || b.elapsed != 2*restAfterPoll {
		t.Errorf("after %s: %+v", b.elapsed, result)
	}
}

func TestAMarkerListsWhatItsProbeLowers(t *testing.T) {
	b := newBench(t, Options{Probe: true}, ProcessStatus{})
	b.round()
	if lowered := store.LoweredBy(b.markers); !maps.Equal(lowered, store.Lowered{1: 7, 2: 7}) || !slices.Equal(b.acks, []int64{6, 6}) {
		t.Errorf("the markers say %v, and the acknowledgements are %v", lowered, b.acks)
	}
	if progress := b.state.Progress(); progress.Holding != 2 {
		t.Errorf("the probe's own VMs count as lagging: %+v", progress)
	}
}

func TestAWriteLeavesTheLedgerOnlyWhenItIsKnownToBeGone(t *testing.T) {
	marker := store.NewMarker(noon, 1, nil)
	on := func(server store.Server) store.Deliveries {
		return store.Deliveries{BlobTable: store.BlobTable{Moment: store.Moment{Server: server}}}
	}
	for name, c := range map[string]struct {
		added, removed Reply
		readFrom       store.Server
		gone           bool
	}{
		"its removal matched":                      {Matched, Matched, store.Server{ID: "other"}, true},
		"sync-dns had removed it":                  {Matched, Unmatched, primary, true},
		"another server does not have it":          {Matched, Unmatched, store.Server{ID: "other"}, false},
		"a standby does not have it":               {Matched, Unmatched, store.Server{ID: "primary", Standby: true}, false},
		"it landed, and no read or write finds it": {Matched, NoReply, primary, false},
		"it could never be written":                {Denied, NotSent, primary, true},
		"neither it nor its removal got a reply":   {NoReply, NoReply, primary, false},
	} {
		ledger := Ledger{}.Wrote(Order{Add: &marker, ReadOn: primary}, Receipt{Added: c.added})
		ledger = ledger.Wrote(ledger.Reversal(), Receipt{Removed: []Reply{c.removed}}).afterPoll(on(c.readFrom))
		if ledger.IsEmpty() != c.gone {
			t.Errorf("%s: gone is %t", name, ledger.IsEmpty())
		}
	}
}
