package dnsblob

import (
	"fmt"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const normalLag = time.Minute

var laggingAgents = Check{
	ID:       "lagging-agents",
	Finds:    "Active VMs that lack a published version, where both the VM and that version are over 60 s old.",
	Severity: "warning",
	Remedy:   "Mend the other findings first. `verify --probe` then says why each VM lags.",
	lacks:    lacksLocalDNS,
	find:     findLaggingAgents,
}

func findLaggingAgents(s *Snapshot) []Finding {
	version, lagging := s.Overdue()
	if len(lagging) == 0 {
		return nil
	}
	return []Finding{{
		Severity:  Warning,
		Instances: lagging,
		Summary: fmt.Sprintf("%s %s not acknowledged version %d, which is over a minute old.",
			words.Count(len(lagging), "VM"), words.Pick(len(lagging), "has", "have"), version),
		Impact: "A lagging VM resolves names from old records, or from none.",
		Next:   "Run `bosh-dns-repair verify --probe` to see why.",
	}}
}

// Overdue returns the highest version that should have reached every VM by now, and the instances that lack it.
func (s *Snapshot) Overdue() (version int64, instances []string) {
	cutoff := s.TakenAt.Add(-normalLag)
	for _, row := range s.Blobs {
		if row.Deliverable() && row.PublishedAt().Before(cutoff) {
			version = max(version, *row.Version)
		}
	}
	if version == 0 {
		return 0, nil
	}
	for instance, vm := range s.Receivers() {
		// v262 does not date its VMs, so there one in a running deploy may be seconds old.
		young := !vm.CreatedAt.Before(cutoff) || vm.CreatedAt.IsZero() && s.deploying(instance.Deployment)
		if !vm.Holds(version) && !young {
			instances = append(instances, instance.Name())
		}
	}
	return version, instances
}

// PublishedAt returns the row's date, or else its blob's.
func (b Blob) PublishedAt() time.Time {
	if b.CreatedAt != nil {
		return *b.CreatedAt
	}
	return b.Object.CreatedAt
}
