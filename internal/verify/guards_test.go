package verify

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// readingOf has one VM that has acknowledged each of those versions. The latest is 7, and is an hour old.
func readingOf(acks ...int64) (now Poll) {
	now.Server = primary
	now.DatabaseTime = noon
	now.Clock.Now = noon
	now.Blobs = []dnsblob.Blob{{BlobRow: dnsblob.BlobRow{
		ID: 7, BlobID: new(int64(1)), Version: new(int64(7)), CreatedAt: new(noon.Add(-time.Hour)),
	}}}
	for i, acked := range acks {
		vm := dnsblob.VM{AgentID: string(rune('a' + i)), Active: true, AckID: int64(i + 1), Acked: acked}
		now.Instances = append(now.Instances, dnsblob.Instance{ID: vm.AckID, VMs: []dnsblob.VM{vm}})
	}
	return now
}

func TestWhatOnlyLooksLikeAPass(t *testing.T) {
	marker := store.NewMarker(noon.Add(time.Minute), 1, nil)
	probeWithMarker := func(s *State, before *Poll) {
		s.options.Probe = true
		s.probe = probe{marker: marker, markerPhase: markerWritten}
		before.Markers = []store.Marker{marker}
	}
	// A VM catches up between two polls.
	for name, c := range map[string]struct {
		change func(s *State, before, after *Poll)
		want   pass
	}{
		"on an idle director": {func(*State, *Poll, *Poll) {}, passByCatchUp},
		"as a deploy ends":    {func(_ *State, before, _ *Poll) { before.Busy = true }, noPass},
		"as a deploy begins":  {func(_ *State, _, after *Poll) { after.Busy = true }, noPass},
		"after a short task":  {func(_ *State, _, after *Poll) { after.TaskMark.HighestID++ }, noPass},
		"on a copy that has shown no marker": {func(s *State, _, after *Poll) {
			s.options.Probe = true
			after.MarkersStay = true
		}, noPass},
		"as the marker goes": {func(s *State, before, _ *Poll) { probeWithMarker(s, before) }, passRemovedMarker},
		"as a marker goes that another run may remove": {func(s *State, before, after *Poll) {
			probeWithMarker(s, before)
			after.DatabaseTime = noon.Add(time.Hour)
		}, noPass},
	} {
		before, after := readingOf(3), readingOf(7)
		opening := &dnsblob.Snapshot{Blobs: before.Blobs, Instances: before.Instances}
		s := State{server: primary, tables: tables{snapshot: opening}, fleet: newFleet(opening)}
		c.change(&s, &before, &after)
		if got := s.afterPoll(before).afterPoll(after).pass; got != c.want {
			t.Errorf("%s: the pass is %d, and not %d", name, got, c.want)
		}
	}
}

func TestTheProbeLowersOnlyWhatIsUpToDate(t *testing.T) {
	picked := pickCurrent(readingOf(6, 7, 900), spared{}, rand.New(rand.NewPCG(1, 1)))
	if len(picked) != 1 || picked[0].Acked != 7 {
		t.Errorf("it lowers %+v", picked)
	}
}

func TestANewerVersionThatAnotherProbeLoweredIsNoResend(t *testing.T) {
	ours := question{vm: dnsblob.VM{AckID: 1, Acked: 7}}
	theirs := store.NewMarker(noon, 1, []dnsblob.VM{{AckID: 1, Acked: 8}})
	if alone, beside := ours.answerIn(ours.vm, nil), ours.answerIn(ours.vm, []store.Marker{theirs}); alone != resent || beside != overtaken {
		t.Errorf("the answer is %d alone, and %d beside the other probe", alone, beside)
	}
}
