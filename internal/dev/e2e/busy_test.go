package e2e

import (
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestPruneDeletesOnlyDeadRows(t *testing.T) {
	onEach(t, fix.V283, fix.Several, func(t *testing.T, l *lab) {
		_, err := l.DB.AddTask("update_deployment", "processing", "shop", time.Hour) // its worker died
		must(t, err)
		must(t, l.InTask("update_deployment", "shop", func() error {
			return l.Publish(func() error {
				defer l.unchanged()()
				l.run(12, "repair -n --prune --settle 100ms").says("could break a publish by task 2")
				return nil
			})
		}))
		l.run(0, "repair -n --prune --settle 100ms").verdict("recovered")
		equal(t, "blobless rows", l.blobless(), "")
		equal(t, "complete rows", l.number("SELECT COUNT(*) FROM local_dns_blobs"), 10)
	})
}

func TestPruneSeesAOneTimeSyncAndNeverTouchesItsRow(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		started, resume := make(chan struct{}), make(chan struct{})
		l.Midway(func() { close(started); <-resume })
		script := l.command("")
		script.Path, script.Args = l.Path("jobs/director/bin/trigger-one-time-sync-dns"), nil
		must(t, script.Start())
		<-started
		l.run(12, "repair -n --prune --settle 100ms").says("trigger-one-time-sync-dns")

		// From a jumpbox only the wait protects the row. It is completed meanwhile.
		proxy := newProxy(t, l)
		pruning := proxy.shell().start("--json repair -n --prune --settle 1h")
		proxy.await("FROM local_dns_blobs d LEFT JOIN", 2)
		close(resume)
		must(t, script.Wait())
		equal(t, "changed", pruning.finish(0).Changed, "no")
		equal(t, "the published row", l.dump("SELECT version FROM local_dns_blobs WHERE id = 6043"), "6043")
	})
}

func TestARowInMidUploadIsMadeSafeAndItsPublishStillSucceeds(t *testing.T) {
	onEach(t, fix.V270, fix.Healthy, func(t *testing.T, l *lab) {
		must(t, l.InTask("update_deployment", "shop", func() error {
			return l.Publish(func() error {
				l.run(0, "repair -n").verdict("recovered")
				equal(t, "the row under way", l.blobless(), "6043 0 NULL")
				return nil
			})
		}))
		l.run(0, "check").finds("")
		l.run(11, "undo -n").says("row 6043 changed")
	})
}

func TestARowCompletedJustBeforeTheWriteIsLeftAlone(t *testing.T) {
	onEach(t, fix.V270, fix.Healthy, func(t *testing.T, l *lab) {
		proxy := newProxy(t, l)
		var repair *running
		var release func()
		must(t, l.Publish(func() error {
			reached, resume := proxy.hold("FOR UPDATE")
			repair, release = proxy.shell().start("--json repair -n"), resume
			<-reached
			return nil
		}))
		published := l.blobs()
		release()
		equal(t, "changed", repair.finish(0).Changed, "no")
		equal(t, "the table", l.blobs(), published)
		equal(t, "the entry", proxy.shell().run(0, "history").History[0].State, "not-applied")
	})
}

func TestTheInvariantIsCheckedAgainBeforeCommit(t *testing.T) {
	onEach(t, fix.V270, fix.Middle, func(t *testing.T, l *lab) {
		plan, proxy := l.savePlan(""), newProxy(t, l)
		reached, resume := proxy.hold("UPDATE local_dns_blobs")
		repair := proxy.shell().start("--json repair -n --plan", plan)
		<-reached
		must(t, l.Cleanup(0, 0))
		resume()
		repair.finish(11).says("could be treated as the latest")
		equal(t, "the row", l.blobless(), "6038 NULL NULL")
	})
}

func TestLockWaitsEndInBusy(t *testing.T) {
	onEach(t, fix.V270, fix.Founding, func(t *testing.T, l *lab) {
		other, err := l.DB.Begin()
		must(t, err)
		_, err = other.Exec("SELECT id FROM local_dns_blobs WHERE id = 5418 FOR UPDATE")
		must(t, err)
		equal(t, "changed", l.run(12, "repair -n").says("has a lock").Changed, "no")
		must(t, other.Rollback())

		proxy := newProxy(t, l)
		reached, _ := proxy.hold("COMMIT")
		first := proxy.shell().start("repair -n")
		<-reached
		l.run(12, "repair -n").says("Another bosh-dns-repair")
		l.run(10, "check")
		must(t, l.ForcePublish()) // the director is not held up
		must(t, first.Process.Kill())
		first.finish(-1)
		proxy.dropAll()
		l.run(0, "repair -n").verdict("recovered")
	})
}

func TestNoLockIsHeldWhileSettlingOrVerifying(t *testing.T) {
	onEach(t, fix.V270, fix.Founding, func(t *testing.T, l *lab) {
		l.StartDeadSyncDNS()
		l.start("repair -n --timeout 1h")
		l.awaitProbe()
		proxy := newProxy(t, l)
		proxy.shell().start("repair -n --prune --settle 1h")
		proxy.await("FROM local_dns_blobs d LEFT JOIN", 2)
		l.run(0, "undo -n")
	})
}

func TestPublishersCleanupAndTwoRepairsAtOnce(t *testing.T) {
	const rounds, publishers, mostPublishes = 8, 3, 60
	onEachServer(t, func(t *testing.T, server *fix.Server) {
		l := newLab(t, server, fix.V270, fix.Several, standin.Options{})
		var published, failed atomic.Int64
		applied := 0
		for round := range rounds {
			// A publisher with no task is not waited for, so repairs meet its rows in mid-upload. Pruning needs tasks.
			inTask, second := round%2 == 1, "repair -n --no-verify --no-publish"
			if inTask {
				second += " --prune --settle 200ms"
			}
			var workers sync.WaitGroup
			var over atomic.Bool
			for worker := range publishers {
				random := rand.New(rand.NewPCG(uint64(round), uint64(worker)))
				workers.Go(func() {
					for n := 0; n < mostPublishes && (n < 5 || !over.Load()); n++ {
						l.racePublish(t, random, inTask, &published, &failed)
					}
				})
			}
			repairs := []*running{l.start("--json repair -n --no-verify"), l.start("--json " + second)}
			for range 3 {
				must(t, l.Cleanup(0, 8))
			}
			for _, repair := range repairs {
				if repair.finish(0, 12, 14).Changed == "yes" {
					applied++
				}
			}
			over.Store(true)
			workers.Wait()
			equal(t, "complete rows that were changed", l.number(
				"SELECT COUNT(*) FROM local_dns_blobs WHERE blob_id IS NOT NULL AND (version IS NULL OR version <> id OR created_at IS NULL)"), 0)
		}
		must(t, l.Failures())
		if applied == 0 || failed.Load() == 0 {
			t.Fatalf("nothing raced: %d repairs applied, %d publishes failed", applied, failed.Load())
		}
		t.Logf("%d publishes, %d failed on purpose, %d of %d repairs wrote", published.Load(), failed.Load(), applied, 2*rounds)
		l.run(0, "repair -n")
		equal(t, "rows that could become .latest", l.number(`SELECT COUNT(*) FROM local_dns_blobs WHERE blob_id IS NULL AND (created_at IS NOT NULL
			OR version IS NULL OR version >= (SELECT MIN(version) FROM local_dns_blobs WHERE blob_id IS NOT NULL))`), 0)
	})
}

func (l *lab) racePublish(t *testing.T, random *rand.Rand, inTask bool, published, failed *atomic.Int64) {
	onPurpose := errors.New("the upload failed")
	upload, fails := time.Duration(random.IntN(60))*time.Millisecond, random.IntN(4) == 0
	publish := func() error {
		return l.Publish(func() error {
			if time.Sleep(upload); fails {
				return onPurpose
			}
			return nil
		})
	}
	var err error
	if inTask {
		err = l.InTask("update_deployment", "shop", publish)
	} else {
		err = publish()
	}
	if published.Add(1); errors.Is(err, onPurpose) {
		failed.Add(1)
	} else if err != nil {
		t.Errorf("a publish failed: %v", err)
	}
}
