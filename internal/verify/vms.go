package verify

import (
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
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

// VMFacts are what that look showed, each VM by its instance.
type VMFacts struct {
	Seen                      int
	Behind, Silent, Unreached []string
	Names                     []string
	// Unjudged is a check on the VMs that had to stand down, as during a deploy.
	Unjudged *dnsblob.Skip
	// Finding is the worst that rules out a recovery, and Advice is the worst that names any of the VMs above.
	Finding, Advice *dnsblob.Finding
}

func (s State) askedVMs(audit JudgedSnapshot) State {
	facts := VMFacts{Names: audit.VMs.Names}
	for _, vm := range audit.VMs.VMs {
		if vm.Unseen != nil {
			if vm.Unseen.Cause != vmfacts.Windows {
				facts.Unreached = append(facts.Unreached, vm.Instance)
			}
			continue
		}
		facts.Seen++
		if vm.Records.State != vmfacts.FileRead || vm.Records.Version < s.fleet.version {
			facts.Behind = append(facts.Behind, vm.Instance)
		}
		if vm.BoshDNS != nil && !vm.BoshDNS.Answers() {
			facts.Silent = append(facts.Silent, vm.Instance)
		}
	}
	for _, skip := range audit.Report.Skipped {
		if skip.Check == "vm-resolver" || skip.Check == "vm-lookup" && len(facts.Names) > 0 {
			facts.Unjudged = &skip
		}
	}
	facts.Finding = tables{report: audit.Report}.lastingFinding()
	facts.Advice = firstNaming(audit.Report.Findings, slices.Concat(facts.Silent, facts.Behind, facts.Unreached))
	s.vms = vms{looks: s.vms.looks + 1, report: audit.Report, VMFacts: facts}
	return s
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
	return publishing || justDelivered && s.vmsEvidence().Status == Broken
}

// vmsEvidence says how far the proof reaches beyond the acknowledgements.
func (s State) vmsEvidence() Evidence {
	if s.options.AsksVMs {
		return s.lookEvidence()
	}
	switch {
	case !slices.ContainsFunc(s.options.Held, func(held dnsblob.Held) bool { return len(held.Holders) > 0 }):
		return Evidence{RuleVMs, NotUsed, VMsNotSeen}
	case s.options.HeldPredates:
		return Evidence{RuleVMs, NotUsed, VMsNotSeenAgain}
	}
	return Evidence{RuleVMs, NotUsed, OnlyFilesSeen}
}

func (s State) lookEvidence() Evidence {
	look := s.vms
	switch {
	case look.looks == 0:
		return Evidence{RuleVMs, Unseen, VMsNotAsked}
	case look.Finding != nil:
		return Evidence{RuleVMs, Broken, VMsHaveFinding}
	case look.Unjudged != nil && look.Seen > 0:
		return Evidence{RuleVMs, Unseen, VMsUnjudged}
	case len(look.Silent) > 0:
		return Evidence{RuleVMs, Broken, ResolversSilent}
	case len(look.Behind) > s.options.AllowLagging:
		return Evidence{RuleVMs, Broken, VMsBehind}
	case len(look.Unreached) > 0:
		return Evidence{RuleVMs, Unseen, VMsUnreached}
	case look.Seen == 0:
		return Evidence{RuleVMs, Unseen, NoVMSeen}
	}
	return Evidence{RuleVMs, Passed, VMsAnswer}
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
