package dnsblob

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var vmLookup = Check{
	ID: "vm-lookup",
	Finds: "A `--name` that fails on a VM, or gives an address that the records do not. It is asked of bosh-dns and " +
		"of the system's resolver. Needs `--vms` and `--name`.",
	Severity: "critical",
	Remedy:   "The finding names the cause. `repair --vms` fixes it when the VM's records are old, missing or damaged.",
	Traits: trait.Traits{
		About:         trait.VM | trait.Lookup,
		WithoutTables: true,
	},
	lacks: func(s *Snapshot) string {
		if s.VMs != nil && len(s.VMs.Names) == 0 {
			return "No name was looked up. Pass --name."
		}
		return lacksSeenVM(s)
	},
	leftOut: vmsMidDeploy,
	find:    findFailedLookups,
}

func findFailedLookups(s *Snapshot) []Finding {
	models := s.vmModels()
	trials := map[*vmfacts.VM][]lookupTrial{}
	given := map[string][]string{} // by name: what the records give it on any VM
	for i := range s.VMs.VMs {
		vm := &s.VMs.VMs[i]
		for _, lookup := range vm.Lookups {
			trial := models.try(vm, lookup)
			trials[vm] = append(trials[vm], trial)
			if trial.ours {
				given[lookup.Name] = sortedUnique(append(given[lookup.Name], trial.want.Addresses...))
			}
		}
	}
	return s.findOnVMs(func(vm *vmfacts.VM) (problems []vmProblem) {
		if s.midDeploy(vm) {
			return nil
		}
		for _, trial := range trials[vm] {
			trial.elsewhere = given[trial.Name]
			if symptom := trial.symptom(); symptom != "" {
				cause, next := trial.cause()
				problems = append(problems,
					vmProblem{severity: Critical, what: trial.Name + " " + symptom, impact: cause, advice: next})
			}
		}
		return problems
	}, nil)
}

// lookupTrial is one lookup on one VM, beside what it should have given.
type lookupTrial struct {
	vmfacts.Lookup
	vm     *vmfacts.VM
	models *vmModels
	server *boshdns.Server // with the records that are due
	want   boshdns.Answer
	// ours is set for a name that the records decide. Any address will do for another.
	ours bool
	// elsewhere is what the records give the name on the VMs that know it.
	elsewhere []string
	// hostsOnly is set when bosh-dns is not expected to know the name.
	hostsOnly bool
}

func (m *vmModels) try(vm *vmfacts.VM, lookup vmfacts.Lookup) lookupTrial {
	zone := m.due(vm)
	t := lookupTrial{Lookup: lookup, vm: vm, models: m, server: m.server(vm, zone), hostsOnly: vm.BoshDNS == nil}
	t.want = t.server.Resolve(lookup.Name)
	t.ours = t.want.Route == boshdns.ToRecords
	if indexed := indexedAddresses(zone, lookup.Name); len(indexed) > 0 {
		t.want.Addresses = indexed
		t.hostsOnly = true
	}
	return t
}

// symptom is empty for a lookup that is right.
func (t lookupTrial) symptom() string {
	wrong := sortedUnique(append(strangers(t.System, t.want.Addresses), strangers(t.BoshDNS, t.want.Addresses)...))
	switch {
	case t.ours && len(wrong) > 0:
		return "resolves to " + words.List(wrong) + ", which the records do not give it"
	case t.goesAstray():
		return "resolves to " + words.List(strangers(t.System, t.elsewhere)) + ", which the records do not give it"
	case len(t.System.Addresses) == 0:
		return "does not resolve"
	case t.ours && !t.hostsOnly && len(t.BoshDNS.Addresses) == 0:
		return "resolves from /etc/hosts, but not through bosh-dns"
	}
	return ""
}

// goesAstray reports whether a VM that lacks an alias has got another address for it from outside.
func (t lookupTrial) goesAstray() bool {
	return !t.ours && len(t.elsewhere) > 0 && len(strangers(t.System, t.elsewhere)) > 0
}

// cause follows the name from the records to the program, and stops at the first step that fails.
func (t lookupTrial) cause() (string, vmAdvice) {
	job := t.vm.BoshDNS
	trace := t.models.trace(t.Name)
	switch {
	case len(t.want.Addresses) > 0 && t.ours && !t.fileAgrees():
		return "The latest records have the name, but the VM's records.json does not agree.",
			t.models.repair("--vms")
	case job == nil:
		return "bosh-dns is not installed there.", vmAdvice{text: "Run " + addBoshDNS + ", then deploy."}
	case !job.Answers():
		return "bosh-dns gives no answer there.", t.models.restart(t.vm)
	case !t.ours:
		return t.outsideCause(trace)
	case len(t.want.Addresses) == 0:
		if problem := t.server.Explain(t.Name); problem != nil {
			return problem.Why, trace
		}
		return "No record has that name.", trace
	case filteredOut(t.BoshDNS, t.want):
		return "It asks for instances by health, and bosh-dns knows of none in that state.",
			vmAdvice{text: "Run `bosh instances --ps` to see their health."}
	case !t.hostsOnly && !answered(t.BoshDNS, t.want.Addresses):
		return "The VM's files have the name, but bosh-dns has not loaded them.", t.models.restart(t.vm)
	}
	return t.systemCause()
}

func (t lookupTrial) fileAgrees() bool {
	own := indexedAddresses(t.models.zones[t.vm.Instance], t.Name)
	if len(own) == 0 {
		own = t.models.own(t.vm).Resolve(t.Name).Addresses
	}
	return slices.Equal(own, t.want.Addresses)
}

func (t lookupTrial) outsideCause(trace vmAdvice) (string, vmAdvice) {
	switch {
	case t.goesAstray():
		return "Other VMs have it as an alias. This one does not, so another server answered.", trace
	case len(t.BoshDNS.Addresses) > 0:
		return t.systemCause()
	case t.want.Route == boshdns.ToHandler:
		return "The handler for " + t.want.Domain + " takes the name, and gives no address.", trace
	case t.vm.Records.State != vmfacts.FileRead:
		return "The VM has no usable records.json.", t.models.repair("--vms")
	}
	return "No record, alias or handler on the VM has that name, and no outside server gives it.", trace
}

// systemCause is for a name that bosh-dns answers rightly.
func (t lookupTrial) systemCause() (string, vmAdvice) {
	const passedBy = "bosh-dns answers it, but the system's resolver does not ask bosh-dns."
	if unused := t.models.notUsed(t.vm); len(unused) > 0 {
		return passedBy, unused[0].advice
	}
	if t.vm.BoshDNS.Resolved && !routed(t.vm.System, t.Name) {
		return passedBy, t.models.reroute(t.vm)
	}
	if len(t.System.Addresses) > 0 || t.hostsOnly {
		return "The VM's records are right, so its /etc/hosts is not. The agent rewrites that with each new version.",
			t.models.repair("--publish")
	}
	return "bosh-dns answers it, but the system's resolver does not.",
		vmAdvice{text: "Check the resolver's settings: " + commandMark + ".", onVM: "cat /etc/resolv.conf /etc/nsswitch.conf"}
}
