// Package vmcheck is the diagnosis of deployed VMs, from what a look at them saw. It does no I/O and reads no clock.
package vmcheck

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// Status is how one VM that was asked came out.
type Status string

// The statuses.
const (
	OK          Status = "ok"
	Fault       Status = "fault"
	Unreachable Status = "unreachable"
	Skipped     Status = "skipped"
)

// The reasons for skipping a VM that was seen. vmfacts.Windows is the other.
const (
	Deploying vmfacts.Cause = "deploying"
	NoJobs    vmfacts.Cause = "no-jobs"
)

// Verdict is the one answer to "is this VM well?", which every command, table and metric goes by.
type Verdict struct {
	Instance string `json:"instance"`
	Status   Status `json:"status"`
	// Reason is why it is unreachable or skipped.
	Reason vmfacts.Cause `json:"reason,omitempty"`
	// Checks are those that found a warning or worse on it.
	Checks []string `json:"checks"`
	// RecordsVersion is nil when its records.json was not seen, or is missing or damaged.
	RecordsVersion *int64           `json:"records_version"`
	Lookups        []vmfacts.Lookup `json:"lookups"`

	Records vmfacts.FileState `json:"-"`
	// Silent is set for a VM at fault whose bosh-dns answers no query.
	Silent bool `json:"-"`
}

// Blame is a warning or worse about the state of some VMs.
type Blame struct {
	Check     string
	Instances []string
}

// Verdicts judges each VM that was asked.
func Verdicts(look *vmfacts.Look, blames []Blame) []Verdict {
	checks := map[string][]string{}
	for _, blame := range blames {
		for _, instance := range blame.Instances {
			if !slices.Contains(checks[instance], blame.Check) {
				checks[instance] = append(checks[instance], blame.Check)
			}
		}
	}
	verdicts := make([]Verdict, len(look.VMs))
	for i, vm := range look.VMs {
		verdicts[i] = judge(vm, checks[vm.Instance])
	}
	return verdicts
}

func judge(vm vmfacts.VM, checks []string) Verdict {
	result := Verdict{Instance: vm.Instance, Status: OK, Checks: []string{}, Lookups: []vmfacts.Lookup{}}
	if vm.Unseen != nil {
		result.Reason = vm.Unseen.Cause
		result.Status = Unreachable
		if vm.Unseen.Cause == vmfacts.Windows {
			result.Status = Skipped
		}
		return result
	}
	result.Records = vm.Records.State
	if vm.Records.State == vmfacts.FileRead {
		result.RecordsVersion = &vm.Records.Version
	}
	for _, lookup := range vm.Lookups {
		lookup.BoshDNS.Addresses = append([]string{}, lookup.BoshDNS.Addresses...)
		lookup.System.Addresses = append([]string{}, lookup.System.Addresses...)
		result.Lookups = append(result.Lookups, lookup)
	}
	failed := func(lookup vmfacts.Lookup) bool { return len(lookup.System.Addresses) == 0 }
	silent := vm.BoshDNS != nil && !vm.BoshDNS.Answers()
	switch {
	case len(checks) > 0:
		result.Status = Fault
		result.Checks = checks
		result.Silent = silent
	case silent || slices.ContainsFunc(vm.Lookups, failed):
		result.Status = Skipped
		result.Reason = Deploying
	}
	return result
}
