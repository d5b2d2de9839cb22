package dnsblob

import (
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// stockAddress is where bosh-dns listens unless it is told otherwise. It is only ever compared.
const stockAddress = "169.254.0.2"

const noBoshNames = "Programs there cannot resolve aliases, link addresses or other BOSH DNS names."

var vmResolver = Check{
	ID: "vm-resolver",
	Finds: "On a VM: a bosh-dns that is stopped, hung, serving other than its files, or not used by the system's " +
		"resolver; a resolver setting that outlived bosh-dns; a dead recursor or handler; a health certificate that " +
		"other VMs cannot accept. Needs `--vms`.",
	Severity: "critical; warning when only health filtering suffers, another recursor answers, or all of the VM's " +
		"jobs were stopped; info for a VM that has no bosh-dns and does not point at one",
	Remedy: "The finding gives the command for that VM. It advises no restart that bosh-dns would not survive.",
	Traits: trait.Traits{
		About:         trait.VM,
		WithoutTables: true,
	},
	lacks:   lacksSeenVM,
	leftOut: vmsMidDeploy,
	find:    findResolverFaults,
}

func findResolverFaults(s *Snapshot) []Finding {
	models := s.vmModels()
	trust := newPeerTrust(s.VMs.VMs)
	return s.findOnVMs(func(vm *vmfacts.VM) []vmProblem {
		switch {
		case vm.Unseen != nil, s.midDeploy(vm):
			return nil
		case vm.BoshDNS == nil:
			return []vmProblem{withoutBoshDNS(vm)}
		case !vm.BoshDNS.Answers():
			return []vmProblem{models.notAnswering(vm)}
		}
		return slices.Concat(models.notLoaded(vm), models.notUsed(vm), upstreamFaults(vm.BoshDNS), trust.faults(vm))
	}, lastError)
}

func withoutBoshDNS(vm *vmfacts.VM) vmProblem {
	if slices.Contains(vm.System.Nameservers, stockAddress) {
		return vmProblem{
			severity: Critical,
			what:     "resolv.conf still names " + stockAddress + ", though bosh-dns is not installed",
			impact:   "Lookups there wait for a server that is gone, and fail if it is the only one.",
			advice:   boshVerb("recreate", "Deploy with bosh-dns again, or else run ", " for a fresh resolv.conf."),
		}
	}
	return vmProblem{
		severity: Info,
		what:     "bosh-dns is not installed",
		impact:   "Only instances' own names resolve there, from /etc/hosts.",
		advice:   vmAdvice{text: "If it should be, run " + addBoshDNS + ", then deploy."},
	}
}

func (m *vmModels) notAnswering(vm *vmfacts.VM) vmProblem {
	problem := vmProblem{severity: Critical, impact: noBoshNames, advice: m.restart(vm)}
	switch monit := vm.BoshDNS.Monit; {
	case monit.AllStopped:
		problem.severity = Warning
		problem.what = "all jobs are stopped, and bosh-dns with them"
	case monit.Server == vmfacts.Unmonitored:
		problem.what = "bosh-dns is stopped"
	case monit.Server == vmfacts.Failing, monit.Server == vmfacts.Changing:
		problem.what = "bosh-dns is down, and monit has not got it running"
	case monit.Server == vmfacts.Running:
		problem.what = "bosh-dns is hung: monit says that it runs, but it answers no query"
	default:
		problem.what = "bosh-dns answers no query"
	}
	return problem
}

// notLoaded finds a bosh-dns that answers from other than the VM's files.
func (m *vmModels) notLoaded(vm *vmfacts.VM) (problems []vmProblem) {
	job := vm.BoshDNS
	for _, file := range job.BadHandlers {
		problems = append(problems, vmProblem{
			severity: Critical,
			what:     file.Path + " is malformed: " + file.Problem,
			impact:   "bosh-dns will not come back from its next restart.",
			advice:   vmAdvice{text: redeployWith("the handlers")},
		})
	}
	server := m.own(vm)
	ignored := func(sample vmfacts.Lookup) bool {
		want := server.Resolve(sample.Name)
		return len(want.Addresses) > 0 && !answered(sample.BoshDNS, want.Addresses) && !filteredOut(sample.BoshDNS, want)
	}
	if job.Stale || slices.ContainsFunc(job.Samples, ignored) {
		problems = append(problems, vmProblem{
			severity: Critical,
			what:     "bosh-dns does not serve what its records.json and alias files say",
			impact:   "The files may be right, but names are answered from older ones.",
			advice:   m.restart(vm),
		})
	}
	return problems
}

// answered reports whether an answer has addresses, and none but those allowed. Health may have left some out.
func answered(answer vmfacts.Answer, allowed []string) bool {
	return len(answer.Addresses) > 0 && len(strangers(answer, allowed)) == 0
}

func strangers(answer vmfacts.Answer, allowed []string) []string {
	return slices.DeleteFunc(slices.Clone(answer.Addresses), func(address string) bool {
		return slices.Contains(allowed, address)
	})
}

// filteredOut reports whether health explains an empty answer.
func filteredOut(answer vmfacts.Answer, want boshdns.Answer) bool {
	picky := want.Health == boshdns.Healthy || want.Health == boshdns.Unhealthy
	return picky && answer.Status == vmfacts.NoError && len(answer.Addresses) == 0
}

// notUsed finds a system resolver that passes bosh-dns by.
func (m *vmModels) notUsed(vm *vmfacts.VM) []vmProblem {
	job := vm.BoshDNS
	problem := vmProblem{severity: Critical, impact: noBoshNames}
	first := "no nameserver"
	if len(vm.System.Nameservers) > 0 {
		first = vm.System.Nameservers[0]
	}
	switch {
	case first == job.Address && systemFailsUpcheck(job):
		problem.what = "bosh-dns answers, but not through the system's resolver"
		problem.advice = vmAdvice{text: "Check that the hosts line has dns in it: " + commandMark + ".",
			onVM: "cat /etc/nsswitch.conf"}
	case first == job.Address:
		return nil
	case job.Resolved:
		return m.notRouted(vm)
	case job.Monit.Heard && job.Monit.Resolvconf == "":
		problem.what = "nothing points the system's resolver at bosh-dns"
		problem.advice = vmAdvice{text: "Set `override_nameserver`, or on Noble `configure_systemd_resolved`, for " +
			"bosh-dns in the runtime config, then run `bosh -d DEPLOYMENT deploy MANIFEST`."}
	default:
		problem.what = "resolv.conf starts with " + first + ", not with bosh-dns"
		problem.advice = runOnVM(monitOnVM + "restart bosh-dns-resolvconf")
	}
	return []vmProblem{problem}
}

func systemFailsUpcheck(job *vmfacts.BoshDNS) bool {
	upcheck := job.Upcheck
	return len(upcheck.BoshDNS.Addresses) > 0 && upcheck.System.Status != "" && len(upcheck.System.Addresses) == 0
}

// notRouted is notUsed for systemd-resolved, which learns its domains only when bosh-dns starts.
func (m *vmModels) notRouted(vm *vmfacts.VM) []vmProblem {
	problem := vmProblem{severity: Critical, impact: noBoshNames, advice: m.reroute(vm)}
	if !slices.Contains(vm.System.LinkServers, vm.BoshDNS.Address) {
		problem.what = "systemd-resolved does not have bosh-dns among its servers"
		return []vmProblem{problem}
	}
	var missing []string
	for _, name := range m.claimedNames(vm) {
		if !routed(vm.System, name) {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	problem.what = "systemd-resolved does not send " + words.List(missing) + " to bosh-dns"
	problem.impact = "It learns bosh-dns's domains only when bosh-dns starts, so those that came later do not resolve."
	return []vmProblem{problem}
}

// claimedNames lists the root domains and the aliases of the VM's own jobs. Link aliases are left to --name: every
// VM gets those of all deployments, and most never ask for them.
func (m *vmModels) claimedNames(vm *vmfacts.VM) (names []string) {
	if zone := m.zones[vm.Instance]; zone != nil {
		for _, entry := range zone.Entries {
			if !slices.Contains(names, entry.Domain) {
				names = append(names, entry.Domain)
			}
		}
	}
	for _, file := range vm.BoshDNS.AliasFiles {
		for alias := range m.parse(file).file.Targets {
			names = append(names, strings.TrimPrefix(alias, "_."))
		}
	}
	return sortedUnique(names)
}

func routed(system vmfacts.System, name string) bool {
	dotted := func(name string) string { return "." + strings.ToLower(strings.TrimSuffix(name, ".")) }
	return slices.ContainsFunc(system.LinkDomains, func(domain string) bool {
		return domain == "." || strings.HasSuffix(dotted(name), dotted(domain))
	})
}

func upstreamFaults(job *vmfacts.BoshDNS) []vmProblem {
	problems := deadUpstreams(job.Recursors, "recursor", "outside names")
	for _, handler := range job.Handlers {
		problems = append(problems, deadUpstreams(handler.Upstreams, "handler", "names under "+handler.Domain)...)
	}
	return problems
}

func deadUpstreams(upstreams []vmfacts.Upstream, kind, names string) []vmProblem {
	var dead []string
	for _, upstream := range upstreams {
		if upstream.Dead {
			dead = append(dead, upstream.Address)
		}
	}
	if len(dead) == 0 {
		return nil
	}
	problem := vmProblem{
		severity: Critical,
		what:     "the " + kind + " for " + names + " gives no answer at " + words.List(dead),
		impact:   "Such names do not resolve there.",
		advice:   vmAdvice{text: "Check that server and the way to it. Is it gone for good? " + redeployWith("its address")},
	}
	if len(dead) < len(upstreams) {
		problem.severity = Warning
		problem.impact = "Another server answers, but a lookup may first wait for this one."
	}
	return []vmProblem{problem}
}
