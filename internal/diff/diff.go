// Package diff says what changed between two snapshots of one director.
package diff

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// Result is the difference. Its lists are never nil.
type Result struct {
	Old Side `json:"old"`
	New Side `json:"new"`
	// Names is nil unless both snapshots have them, and VMs unless both checked some.
	Names    *Names   `json:"names"`
	Findings Findings `json:"findings"`
	VMs      *VMs     `json:"vms"`

	Director dnsblob.Director `json:"-"`
	// Audit is that of the new snapshot.
	Audit   dnsblob.Report `json:"-"`
	Ignored []string       `json:"-"`
}

// Side is one of the two snapshots.
type Side struct {
	File    string    `json:"file"`
	TakenAt time.Time `json:"taken_at"`
	// CheckedVMs is set if it was taken with --vms, or on a deployed VM.
	CheckedVMs bool `json:"checked_vms"`
}

// summary is all that is compared of a snapshot. It is far smaller.
type summary struct {
	Side
	director dnsblob.Director
	audit    dnsblob.Report
	hosts    []dnsblob.Host // nil if the snapshot has no names
	vms      []vmSummary
	// running counts the director's VMs, checked or not. It is 0 if that is not known.
	running int
	// asked is what the look was to cover. It has no VMs.
	asked vmfacts.Look
}

// Files compares two snapshot files. Only one is in memory at a time.
func Files(oldPath, newPath string, load check.Loader, ignored []string) (Result, error) {
	var sides [2]summary
	for i, path := range []string{oldPath, newPath} {
		snapshot, _, err := load(path)
		if err != nil {
			return Result{}, err
		}
		sides[i] = summarize(path, snapshot)
		runtime.GC()
	}
	return compare(sides[0], sides[1], ignored)
}

func summarize(path string, snapshot *dnsblob.Snapshot) summary {
	s := summary{director: snapshot.Director, audit: dnsblob.Audit(snapshot), hosts: hostsOf(snapshot)}
	s.Side = Side{File: path, TakenAt: snapshot.TakenAt, CheckedVMs: snapshot.VMs != nil}
	for range snapshot.Receivers() {
		s.running++
	}
	if look := snapshot.VMs; look != nil {
		s.vms = summarizeVMs(look, s.audit.VMs)
		s.asked = vmfacts.Look{LeftOut: look.LeftOut, Names: look.Names, Containers: look.Containers}
		if !look.Local {
			s.running = max(s.running, len(look.VMs)+look.LeftOut)
		}
	}
	return s
}

func compare(before, after summary, ignored []string) (Result, error) {
	if before.identity() != after.identity() {
		return Result{}, fault.New(fault.Refused,
			fmt.Sprintf("These are snapshots of two different directors. %s is of %s, and %s is of %s.",
				before.File, before.identity(), after.File, after.identity()),
			"Give two snapshots of one director.")
	}
	// Backwards, a new fault would be one that is gone, and a gate would pass.
	if before.TakenAt.After(after.TakenAt) {
		return Result{}, fault.New(fault.Refused, before.File+" was taken after "+after.File+".", "Give the older snapshot first.")
	}
	if lacking := after.lacksOf(before); lacking != "" {
		return Result{}, fault.New(fault.Refused,
			after.File+" was taken without "+lacking+", so it cannot show whether that still works.",
			"Take the new snapshot with the same flags as "+before.File+".")
	}
	result := Result{Old: before.Side, New: after.Side, Director: after.director, Audit: after.audit, Ignored: ignored}
	result.Findings = compareFindings(before.audit, after.audit)
	if before.hosts != nil && after.hosts != nil {
		result.Names = compareNames(before.hosts, after.hosts)
	}
	if before.CheckedVMs && after.CheckedVMs {
		result.VMs = compareVMs(before.vms, after.vms, after.running)
	}
	return result, nil
}

// lacksOf names what the older snapshot checked, and this one was not asked to. A gate must not pass by looking away.
func (s summary) lacksOf(older summary) string {
	_, oldVMs := seenByName(older.vms)
	var chosen []string
	for _, vm := range s.vms {
		chosen = append(chosen, vm.instance)
	}
	missing := without(oldVMs, chosen)
	names := without(older.asked.Names, s.asked.Names)
	switch {
	case older.CheckedVMs && !s.CheckedVMs:
		return "--vms"
	case len(names) > 0:
		return "--name " + names[0]
	case older.asked.Containers && !s.asked.Containers:
		return "--containers"
	// Otherwise they were deleted.
	case len(missing) > 0 && s.asked.LeftOut > 0 && (s.asked.LeftOut > older.asked.LeftOut || len(missing) == len(oldVMs)):
		return "the VM " + missing[0]
	}
	return ""
}

// identity is the director's UUID. A snapshot from a deployed VM knows only that VM.
func (s summary) identity() string {
	if s.director.UUID == "" && len(s.vms) == 1 {
		return "the VM " + s.vms[0].instance
	}
	return "director " + s.director.UUID
}

// Worse returns the new findings that count: warnings and worse, unless ignored.
func (r Result) Worse() []dnsblob.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings.New), func(finding dnsblob.Finding) bool {
		return !finding.Severity.AtLeast(dnsblob.Warning) || slices.Contains(r.Ignored, finding.Check)
	})
}

// Ending is Problems if anything got worse.
func (r Result) Ending() fault.Kind {
	if len(r.Worse()) > 0 || r.VMs != nil && len(r.VMs.LostBoshDNS)+len(r.VMs.LostNames()) > 0 {
		return fault.Problems
	}
	return fault.OK
}
