package dnsblob

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestHealthyDeploysRaiseNoAlarm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		director := rapid.SampledFrom(append([]Director{oldPostgres}, sinceV269...)).Draw(t, "director")
		w := newWorld(director)
		work := func(t *rapid.T) {
			deployment := rapid.SampledFrom([]string{"shop", "bank"}).Draw(t, "deployment")
			if _, live := w.tasks[deployment]; !live {
				w.tasks[deployment] = drawTask(t, w, deployment)
			}
			for range rapid.SampledFrom([]int{1, 2, 3, 5, 8, 100}).Draw(t, "commits") {
				commits := w.tasks[deployment]
				if len(commits) == 0 {
					delete(w.tasks, deployment)
					return
				}
				commits[0]()
				w.tasks[deployment] = commits[1:]
				expectCalm(t, w)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"work":      work,
			"more work": work,
			"wait": func(t *rapid.T) {
				pauses := []time.Duration{10 * time.Second, 61 * time.Second, 3 * time.Hour}
				w.wait(rapid.SampledFrom(pauses).Draw(t, "time"))
			},
			"upgrade": func(t *rapid.T) {
				if w.Director == oldPostgres && len(w.tasks) == 0 && len(w.Blobs) > 0 {
					w.upgrade(rapid.SampledFrom(sinceV269).Draw(t, "release"))
				}
			},
			"cleanup": func(t *rapid.T) {
				w.cleanUp(rapid.SampledFrom([]time.Duration{time.Hour, 0}).Draw(t,
					"age"))
			},
			"": func(t *rapid.T) { expectCalm(t, w) },
		})
	})
}

func drawTask(t *rapid.T, w *world, deployment string) []func() {
	ids, id := w.instancesOf(deployment), w.nextID()
	kinds := []string{"scale up", "compile", "errand", "errand --keep-alive"}
	if len(ids) > 0 {
		kinds = append(kinds, "recreate", "swap", "stop --hard", "scale down", "delete deployment")
	}
	existing := func() int64 { return rapid.SampledFrom(ids).Draw(t, "instance") }
	switch rapid.SampledFrom(kinds).Draw(t, "task") {
	case "scale up":
		return slices.Concat(w.add(id, deployment, false), w.name(id), w.setAlias(deployment, true), w.publish())
	case "compile":
		return slices.Concat(w.add(id, deployment, true), w.deleteVM(id, false), w.forget(id))
	case "errand": // its record stays behind
		return slices.Concat(w.add(id, deployment, false), w.name(id), w.publish(), w.deleteVM(id, false))
	case "errand --keep-alive":
		return w.keepAlive(id, deployment)
	case "recreate":
		id = existing()
		return slices.Concat(w.deleteVM(id, false), w.boot(id), w.name(id), w.publish())
	case "swap":
		id = existing()
		return slices.Concat(w.boot(id), w.name(id), w.publish())
	case "stop --hard":
		return w.deleteVM(existing(), true)
	case "scale down":
		return w.remove(existing())
	}
	var commits []func()
	for _, id := range ids {
		commits = append(commits, w.remove(id)...)
	}
	return append(commits, w.setAlias(deployment, false)...)
}

func expectCalm(t *rapid.T, w *world) {
	// Only where the director would take an empty row for the latest does calm depend on the second look.
	s := w.observe(w.Director.Affected())
	for _, finding := range Audit(s).Findings {
		if finding.Severity != Info {
			t.Fatalf("false alarm: %+v\nin %+v", finding, *s)
		}
	}
}
