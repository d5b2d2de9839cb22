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

// The reasons for skipping a VM, besides vmfacts.Windows.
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
	// AgentSaysRunning is set if the agent tells the VM's peers that it is healthy.
	AgentSaysRunning bool `json:"-"`
	// Resolved counts the Lookups that gave programs a right address, for the name that was asked.
	Resolved int `json:"-"`
	// Excused is set for a VM whose lookups were not judged, even if another fault gives it the status Fault.
	Excused vmfacts.Cause `json:"-"`
	// Fixes are the steps of --fix-vms that its faults call for, safe or not.
	Fixes []Fix `json:"-"`
	// Expectations has one for each of Lookups.
	Expectations []Expectation `json:"-"`
}

// Blame is a warning or worse that names some VMs.
type Blame struct {
	Check     string
	Instances []string
}

// Verdicts judges each VM that was asked. It returns nil if there was no look.
func (f *Fleet) Verdicts(blames []Blame) []Verdict {
	if f.look == nil {
		return nil
	}
	checks := map[string][]string{}
	for _, blame := range blames {
		for _, instance := range blame.Instances {
			if !slices.Contains(checks[instance], blame.Check) {
				checks[instance] = append(checks[instance], blame.Check)
			}
		}
	}
	verdicts := make([]Verdict, len(f.all))
	awaiting := f.awaitingFiles()
	for i, v := range f.all {
		excused := v.excused
		if excused == "" && awaiting[v.Instance] {
			excused = Deploying
		}
		verdicts[i] = v.verdict(checks[v.Instance], excused)
	}
	return verdicts
}

func (v *vm) verdict(checks []string, excused vmfacts.Cause) Verdict {
	verdict := Verdict{Instance: v.Instance, Status: OK, Checks: []string{}, Lookups: []vmfacts.Lookup{}, Excused: excused}
	switch {
	case v.Unseen == nil && len(checks) > 0:
		verdict.Status = Fault
		verdict.Checks = checks
		verdict.Fixes = v.fixes()
		verdict.Silent = v.excused == "" && v.BoshDNS != nil && !v.BoshDNS.Answers()
	case excused != "":
		verdict.Status = Skipped
		verdict.Reason = excused
	case v.Unseen != nil:
		verdict.Status = Unreachable
		verdict.Reason = v.Unseen.Cause
		if verdict.Reason == vmfacts.PortClosed {
			verdict.Reason = vmfacts.PortBlocked // scripts know both by this reason; the finding's cause tells them apart
		}
	}
	verdict.Expectations = v.expectations()
	verdict.AgentSaysRunning = v.AgentHealth == "running"
	verdict.Records = v.Records.State
	if v.Records.State == vmfacts.FileRead || v.Records.State == vmfacts.FileUnread {
		verdict.RecordsVersion = &v.Records.Version
	}
	for i, lookup := range v.Lookups {
		lookup.BoshDNS.Addresses = orEmpty(lookup.BoshDNS.Addresses)
		lookup.System.Addresses = orEmpty(lookup.System.Addresses)
		verdict.Lookups = append(verdict.Lookups, lookup)
		if v.lookupResults()[i].resolves {
			verdict.Resolved++
		}
	}
	return verdict
}

// orEmpty gives JSON a list, and copies none: VMs share theirs.
func orEmpty(addresses []string) []string {
	if addresses == nil {
		return []string{}
	}
	return addresses
}
