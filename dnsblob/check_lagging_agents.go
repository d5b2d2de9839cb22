package dnsblob

import (
	"fmt"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const (
	normalLag = time.Minute
	// From about this size on, a broadcast can outlast the 10 s that the director waits for answers.
	largeFleet = 500
	// Ten publishes in this time is one a minute, which a large fleet cannot take.
	rateWindow    = 10 * time.Minute
	swampingCount = 10
)

var laggingAgents = Check{
	ID: "lagging-agents",
	Finds: "Running VMs that lack a published version, where both the VM and that version are over 60 s old. " +
		"A new VM of a running task is skipped. It says when the VMs do not answer " +
		"sync-dns, when a broadcast is too large to finish, and when publishes come too fast for the fleet.",
	Severity: "warning",
	Remedy: "Fix the other findings first. `verify --probe` then says why each VM lags. If the VMs cannot keep up, pause " +
		"what keeps changing records.",
	Traits: trait.Traits{
		About: trait.Delivery,
		Causes: []trait.Cause{
			{ID: "broadcast-too-large", Meaning: "sync-dns ran out of time while VMs were answering"},
			{ID: "no-answer", Meaning: "No VM answered the last broadcast"},
			{ID: "swamped", Meaning: "New versions come faster than the VMs can load them"},
		},
	},
	lacks:   lacksLocalDNS,
	leftOut: leftToTasks(findLaggingAgents, "a VM that has confirmed no records"),
	find:    findLaggingAgents,
}

var calmTheFleet = advice.Say("Find what keeps changing records with ").Command("bosh tasks --recent --all").
	Say(", and pause it. If that is the resurrector (\"scan and fix\"), run ").Command("bosh update-resurrection off").
	Say(", and turn it on again afterwards. Wait until ").Command("bosh-dns-repair check").
	Say(" shows that the VMs have caught up. Restarting sync-dns does not help, and another publish makes it worse.")

func findLaggingAgents(s *Snapshot) []Finding {
	version, lagging := s.Overdue()
	if len(lagging) == 0 {
		return nil
	}
	finding := Finding{
		Severity:  Warning,
		Instances: lagging,
		Summary: fmt.Sprintf("%s %s not acknowledged version %d, which is over a minute old.",
			words.Count(len(lagging), "VM"), words.Pick(len(lagging), "has", "have"), version),
		Impact: "A lagging VM resolves names from old records, or from none.",
	}.advise(advice.Say("Run ").Command("bosh-dns-repair verify --probe").Say(" to see why."))
	var last Broadcast
	if state, _ := s.SyncDNS.Judge(); state == SyncTicking {
		last = s.SyncDNS.Broadcast
	}
	switch {
	case last.TooLarge():
		finding.Summary += fmt.Sprintf(" sync-dns is working, but its last broadcast was too large to finish: "+
			"%d of %d VMs answered in time.", last.Agents-last.Unanswered, last.Agents)
		finding.Cause = "broadcast-too-large"
		finding = finding.advise(advice.Say("Give it a few minutes without deploys, then run ").Command("bosh-dns-repair check").
			Say(" again. Restarting sync-dns does not help."))
	case last.Unanswered > 0 && last.Unanswered == last.Agents:
		finding.Cause = "no-answer"
		finding.Summary += " No VM answered the last broadcast of sync-dns."
	}
	if rate := s.swampingRate(); rate != "" {
		finding.Cause = "swamped"
		finding.Summary += rate
		finding = finding.advise(calmTheFleet)
	}
	return []Finding{finding}
}

// swampingRate returns a sentence that starts with a space, or nothing.
func (s *Snapshot) swampingRate() string {
	recent := s.publishedWithin(rateWindow)
	fleet := s.countReceivers()
	if recent < swampingCount || fleet < largeFleet {
		return ""
	}
	return fmt.Sprintf(" The director has published %d versions in 10 minutes, and each must go to all %d VMs. "+
		"At that rate they may never catch up.", recent, fleet)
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
		if vm.Holds(version) || !vm.CreatedAt.Before(cutoff) {
			continue
		}
		// A VM is dated before it boots, and v262 dates none, so one in a running deploy may have only just come up.
		justBooted := vm.AckID == 0 && s.deploying(instance.Deployment)
		if !justBooted {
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
