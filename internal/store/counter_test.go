package store

import (
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// publish takes an id as the director does, which is the one way to see the counter that is alike on every engine.
func (f fixture) publish() int64 {
	f.t.Helper()
	insert := "INSERT INTO local_dns_blobs (records_version) VALUES (0)"
	if f.db.Release.Major() < 269 {
		insert = "INSERT INTO local_dns_records (ip) VALUES ('a-tombstone')"
	}
	id, err := f.db.Insert(insert)
	must(f.t, err)
	return id
}

func (f fixture) raise(above int64) Effect {
	f.t.Helper()
	effect, err := f.RaiseCounter(f.t.Context(), above)
	must(f.t, err)
	return effect
}

func TestTheCounterIsRaisedAndLeavesNoRow(t *testing.T) {
	for _, release := range []fix.Release{fix.V262, fix.V270, fix.V283} {
		t.Run(string(release), func(t *testing.T) {
			onEachServer(t, release, fix.Healthy, func(t *testing.T, f fixture) {
				const rows = "SELECT (SELECT COUNT(*) FROM local_dns_blobs) + (SELECT COUNT(*) FROM local_dns_records)"
				for _, above := range []int64{6043, 7000, 900_000} {
					before := f.number(rows)
					equal(t, "the effect", f.raise(above), Made)
					equal(t, "rows", f.number(rows), before)
					equal(t, "the next version, as read", *f.tables().Counters.NextVersion, above+1)
					equal(t, "the next version", f.publish(), above+1)
				}
			})
		})
	}
}

func TestTheCounterIsNeverLowered(t *testing.T) {
	onEachServer(t, fix.V283, fix.Healthy, func(t *testing.T, f fixture) {
		must(t, f.db.SetNextID("local_dns_blobs", 50_000))
		for _, above := range []int64{1, 7000, 49_999} {
			equal(t, "the effect", f.raise(above), None)
		}
		equal(t, "the next version", f.publish(), 50_000)
	})
}

func TestTheCounterIsNeverLoweredUnderAPublisherThatOvertakesIt(t *testing.T) {
	onEachServer(t, fix.V283, fix.Healthy, func(t *testing.T, f fixture) {
		var issued int64
		f.wire.before(func() {
			for range 5 {
				issued = f.publish()
			}
			f.sql("DELETE FROM local_dns_blobs WHERE id > 6042")
		}, "setval", "nextval", "INSERT INTO local_dns_blobs")
		f.raise(6044)
		equal(t, "the version that was issued meanwhile", issued, 6047)
		if next := f.publish(); next <= issued {
			t.Fatalf("version %d is issued again", next)
		}
	})
}

func TestTheCounterIsNotRaisedPastWhatTheColumnsHold(t *testing.T) {
	onEachServer(t, fix.V283, fix.Healthy, func(t *testing.T, f fixture) {
		effect, err := f.RaiseCounter(t.Context(), f.Director().Schema.HighestVersion()+1)
		equal(t, "refused", fault.Is(err, fault.Refused), true)
		equal(t, "the effect", effect, None)
		equal(t, "the next version", f.publish(), 6043)
	})
}

func TestARaiseThatGotNoAnswerMayHaveLanded(t *testing.T) {
	onEachServer(t, fix.V283, fix.Healthy, func(t *testing.T, f fixture) {
		f.wire.before(f.wire.cut, "setval", "nextval", "INSERT INTO local_dns_blobs")
		effect, err := f.RaiseCounter(t.Context(), 7000)
		equal(t, "it failed", err != nil, true)
		equal(t, "the effect", effect, Maybe)
	})
}
