package dnsblob

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// leftToTasks makes a check's leftOut from its find, which passes over deployments that have a live task. It gives a
// reason only if an instance there would otherwise have been reported.
func leftToTasks(find func(*Snapshot) []Finding, what string) func(*Snapshot) string {
	return func(s *Snapshot) string {
		if !s.Busy() {
			return ""
		}
		idle := *s
		idle.LiveTasks = nil
		reported := instancesIn(find(s))
		withheld := slices.DeleteFunc(instancesIn(find(&idle)), func(name string) bool {
			_, found := slices.BinarySearch(reported, name)
			return found
		})
		if len(withheld) == 0 {
			return ""
		}
		tasks := slices.DeleteFunc(slices.Clone(s.LiveTasks), func(task Task) bool {
			worksOn := func(name string) bool { return strings.HasPrefix(name, task.Deployment+"/") }
			return !slices.ContainsFunc(withheld, worksOn)
		})
		return fmt.Sprintf("%s %s, but %s", words.Count(len(withheld), "instance"),
			words.Pick(len(withheld), "has ", "have ")+what, mayYetChange(tasks))
	}
}

func instancesIn(findings []Finding) (names []string) {
	for _, finding := range findings {
		names = append(names, finding.Instances...)
	}
	return sortedUnique(names)
}

// mayYetChange ends the reason for a check that stands down.
func mayYetChange(tasks []Task) string {
	var ids []int64
	for _, task := range tasks {
		if task.CanPublish() {
			ids = append(ids, task.ID)
		}
	}
	return fmt.Sprintf("%s %s still running and may change that. Check again afterwards.",
		words.Numbered("task", ids), words.Pick(len(ids), "is", "are"))
}
