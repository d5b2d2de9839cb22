package fleet

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// Status is how one VM that was asked came out.
type Status string

// The statuses.
const (
	OK          Status = "ok"
	Fault       Status = "fault"
	Unreachable Status = "unreachable"
	Skipped     Status = "skipped" // Windows, or a bosh-dns that is not up while its deployment has a running task
)

// aboutTheVM lists the checks whose findings are about a VM's own state, and not about the director's rows for it.
var aboutTheVM = []string{
	"vm-records", "vm-resolver", "vm-lookup", "alias-broken", "certificate-expiry", dnsblob.VersionRollback,
}

// Result is one VM that was asked.
type Result struct {
	Instance string `json:"instance"`
	Status   Status `json:"status"`
	// Reason is why it was not seen.
	Reason vmfacts.Cause `json:"reason,omitempty"`
	// Checks are those that found a warning or worse on it.
	Checks []string `json:"checks"`
	// RecordsVersion is nil when its records.json was not seen, or is missing or damaged.
	RecordsVersion *int64           `json:"records_version"`
	Lookups        []vmfacts.Lookup `json:"lookups"`

	// Critical is set when one of those findings is.
	Critical bool              `json:"-"`
	Records  vmfacts.FileState `json:"-"`
}

// Results judges each VM that was asked. It is pure, and returns nil for a snapshot with no look.
func Results(s *dnsblob.Snapshot) []Result {
	if s.VMs == nil {
		return nil
	}
	found := map[string][]dnsblob.Finding{}
	for _, finding := range dnsblob.Audit(s).Findings {
		if finding.Severity.AtLeast(dnsblob.Warning) && slices.Contains(aboutTheVM, finding.Check) {
			for _, instance := range finding.Instances {
				found[instance] = append(found[instance], finding)
			}
		}
	}
	results := make([]Result, len(s.VMs.VMs))
	for i, vm := range s.VMs.VMs {
		results[i] = judge(vm, found[vm.Instance])
	}
	return results
}

func judge(vm vmfacts.VM, findings []dnsblob.Finding) Result {
	result := Result{Instance: vm.Instance, Status: OK, Checks: []string{}, Lookups: []vmfacts.Lookup{}}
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
	// A failure that no finding names is one for which the checks stood down.
	failed := func(lookup vmfacts.Lookup) bool { return len(lookup.System.Addresses) == 0 }
	if vm.BoshDNS != nil && !vm.BoshDNS.Answers() || slices.ContainsFunc(vm.Lookups, failed) {
		result.Status = Skipped
	}
	for _, finding := range findings {
		result.Status = Fault
		result.Critical = result.Critical || finding.Severity == dnsblob.Critical
		if !slices.Contains(result.Checks, finding.Check) {
			result.Checks = append(result.Checks, finding.Check)
		}
	}
	return result
}
