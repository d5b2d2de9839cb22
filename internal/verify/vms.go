package verify

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// bosh-dns looks at its file once a second.
const reloadTime = 2 * time.Second

// vms is the last look at the deployed VMs.
type vms struct {
	looks  int
	report dnsblob.Report
	VMFacts
}

// VMFacts sum up the verdicts of that look, each VM by its instance.
type VMFacts struct {
	// Judged counts the VMs that are ok or at fault. Each of the Names was seen to resolve on Resolving of them.
	Judged, Resolving int
	Names             []string
	WithoutDatabase   bool
	// These are among the judged.
	AtFault, Behind, Silent []string
	// These are not. Only the first two stand against a recovery.
	Unreached, Deploying, NoJobs, Windows []string
	// Finding is the worst that rules out a recovery, and Advice the worst about a VM that stands against one.
	Finding, Advice *dnsblob.Finding
}

// JudgeLook is the verdict of a run that has no database, and so goes by the VMs alone.
func JudgeLook(snapshot *dnsblob.Snapshot) Result {
	look := JudgedSnapshot{Report: dnsblob.Audit(snapshot)}
	look.Snapshot = snapshot
	s := State{fleet: &fleet{}}.askedVMs(look)
	result := Result{Audit: look.Report, Facts: Facts{Look: s.vms.VMFacts}, Evidence: []Evidence{s.lookEvidence()}}
	result.Verdict = result.verdict()
	return result
}

func (s State) askedVMs(audit JudgedSnapshot) State {
	facts := VMFacts{Names: audit.VMs.Names, WithoutDatabase: audit.VMs.WithoutDatabase}
	for _, vm := range audit.Report.VMs {
		switch vm.Status {
		case vmcheck.OK, vmcheck.Fault:
			facts.addJudged(vm, s.fleet.version)
			if vm.Excused == vmcheck.Deploying { // one fault was seen there, and its lookups were not judged
				facts.Deploying = append(facts.Deploying, vm.Instance)
			}
		case vmcheck.Unreachable:
			facts.Unreached = append(facts.Unreached, vm.Instance)
		case vmcheck.Skipped:
			facts.addSkipped(vm)
		}
	}
	facts.Finding = tables{report: audit.Report}.lastingFinding()
	facts.Advice = firstNaming(audit.Report.Findings, slices.Concat(facts.Silent, facts.Behind, facts.Unreached))
	s.vms = vms{looks: s.vms.looks + 1, report: audit.Report, VMFacts: facts}
	return s
}

func (f *VMFacts) addJudged(vm vmcheck.Verdict, version int64) {
	f.Judged++
	if vm.Status == vmcheck.Fault {
		f.AtFault = append(f.AtFault, vm.Instance)
	}
	if vm.RecordsVersion == nil || *vm.RecordsVersion < version {
		f.Behind = append(f.Behind, vm.Instance)
	}
	if vm.Silent {
		f.Silent = append(f.Silent, vm.Instance)
	}
	if vm.Resolved == len(f.Names) {
		f.Resolving++
	}
}

// addSkipped excuses a VM only for the two reasons that waiting would not change.
func (f *VMFacts) addSkipped(vm vmcheck.Verdict) {
	if vm.Reason == vmcheck.NoJobs {
		f.NoJobs = append(f.NoJobs, vm.Instance)
		return
	}
	if vm.Reason == vmfacts.Windows {
		f.Windows = append(f.Windows, vm.Instance)
		return
	}
	f.Deploying = append(f.Deploying, vm.Instance)
}

func firstNaming(findings []dnsblob.Finding, instances []string) *dnsblob.Finding {
	slices.Sort(instances)
	for _, finding := range findings {
		for _, instance := range finding.Instances {
			if _, named := slices.BinarySearch(instances, instance); named {
				return &finding
			}
		}
	}
	return nil
}

// deservesSecondLook allows for a bosh-dns that has only just been given its file, and for a publish that was under
// way as the look ended. Each look costs tasks and logins.
func (s State) deservesSecondLook() bool {
	if s.vms.looks > 1 || !s.delivered() || s.cannotRecover() {
		return false
	}
	justDelivered := s.options.HeldPredates || s.fleet.downloaded
	publishing := s.tables.snapshot.Latest().Empty()
	return publishing || justDelivered && s.vmsEvidence().Status == proof.Broken
}

// vmsEvidence says how far the proof reaches beyond the acknowledgements.
func (s State) vmsEvidence() Evidence {
	if s.options.AsksVMs {
		return s.lookEvidence()
	}
	switch {
	case !slices.ContainsFunc(s.options.Held, func(held dnsblob.Held) bool { return len(held.Holders) > 0 }):
		return evidence(proof.NotUsed, VMsNotSeen)
	case s.options.HeldPredates:
		return evidence(proof.NotUsed, VMsNotSeenAgain)
	}
	return evidence(proof.NotUsed, OnlyFilesSeen)
}

func (s State) lookEvidence() Evidence {
	look := s.vms
	switch {
	case look.looks == 0:
		return evidence(proof.Unseen, VMsNotAsked)
	case look.Finding != nil:
		return evidence(proof.Broken, VMsHaveFinding)
	case len(look.Silent) > 0:
		return evidence(proof.Broken, ResolversSilent)
	case len(look.Deploying) > 0:
		return evidence(proof.Unseen, VMsDeploying)
	case len(look.Behind) > s.options.AllowLagging:
		return evidence(proof.Broken, VMsBehind)
	case len(look.Unreached) > 0:
		return evidence(proof.Unseen, VMsUnreached)
	case look.Judged == 0:
		return evidence(proof.Unseen, NoVMJudged)
	case look.Resolving == 0 && len(look.Names) > 0:
		return evidence(proof.Unseen, NamesNotSeen)
	}
	return evidence(proof.Passed, VMsAnswer)
}

// held returns what an audit may take VMs to hold. Of a file from before the repair only the version still counts,
// since a VM never goes back to a lower one.
func (o Options) held() []dnsblob.Held {
	if !o.HeldPredates {
		return o.Held
	}
	var versions []dnsblob.Held
	for _, held := range o.Held {
		versions = append(versions, dnsblob.Held{Holders: []string{}, Version: held.Version})
	}
	return versions
}
