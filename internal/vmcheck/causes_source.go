package vmcheck

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// atSource explains a fault at the end of an external name's path.
func (t trial) atSource(found suspect) problem {
	if len(found.probes) == 0 {
		return t.nobodyHasIt()
	}
	who := "The upstream server "
	if found.hop == vmfacts.HopHandler {
		who = "The handler for " + t.want.Domain + " at "
	}
	who += words.List(found.servers())
	lost, failed := 0, 0
	for _, probe := range found.probes {
		lost += probe.Lost()
		failed += errorsOf(probe) - probe.Lost()
	}
	switch {
	case found.isSilent():
		return problem{cause: "upstream-dead", why: who + " does not reply to queries for it.", remedy: t.vm.checkServer(found.hop)}
	case found.flaw == slow:
		return problem{cause: "upstream-slow", why: who + " takes a second or more.", remedy: t.vm.checkServer(found.hop)}
	case lost >= leastFailures:
		return problem{cause: "upstream-lossy", why: who + " loses queries.", remedy: t.vm.checkLossyServer(found.hop)}
	case failed > 0:
		return problem{
			cause: "upstream-error", why: who + " is reached, but replies with an error for this name.",
			remedy: say("Check that zone on that server, and that the server accepts queries from the VM."),
		}
	}
	return problem{
		cause: "upstreams-differ", why: who + " gives an answer that differs from another server's, or from what it gives other VMs.",
		remedy: say("Give the name the same records on all of the VM's DNS servers, and check what lies between the VM and that one."),
	}
}

// nobodyHasIt is for an external name to which no hop gave an address, and at which none failed.
func (t trial) nobodyHasIt() problem {
	v := t.vm
	others := v.fleet.elsewhereOf(t.Name)
	switch {
	case len(others.byRecords) > 0:
		return t.aliasNotHere(suspect{})
	case t.want.Route == boshdns.ToHandler && t.want.Code != "":
		return problem{
			cause: "denied", hop: vmfacts.HopHandler, why: "The handler for " + t.want.Domain + " denies every name below it.",
			remedy: redeployWith("the handler").after("That may be intended."),
		}
	case v.BoshDNS != nil && (v.Records.State == vmfacts.FileMissing || v.Records.State == vmfacts.FileDamaged):
		return problem{
			cause: "old-records", hop: vmfacts.HopBoshDNS, why: "The VM has no usable records.json.", remedy: v.fleet.repair("--vms"),
		}
	case others.inHosts:
		return problem{
			cause: "not-in-hosts", hop: vmfacts.HopHosts,
			why: "Other VMs have it in /etc/hosts, and this one does not. " +
				"The agent rewrites that file, and drops what was added by hand.",
			remedy: thenDeploy("Define the name as an alias in the runtime config"),
		}
	case v.System.NoUpstream && t.want.Route != boshdns.ToHandler:
		return problem{cause: "no-upstream", why: "The VM has no server for external names.", remedy: addUpstream}
	case t.isSingleLabel() && len(t.Path) > 0 && len(v.System.Search) == 0:
		return problem{
			cause: "no-search-domain", hop: vmfacts.HopSystem, why: "It is a short name, and /etc/resolv.conf has no search domain.",
			remedy: say("Use the full name, or give the VM's network its search domain again."),
		}
	case others.exists:
		return problem{
			cause: "upstreams-differ", why: "The VM's DNS servers say that the name does not exist, but those of other VMs have it.",
			remedy: say("Give the name the same records on all of those servers, or give these VMs the servers that have it."),
		}
	case !t.everyHopDenies():
		return problem{
			cause:  trait.UnknownCause,
			why:    "No record or alias on the VM has that name. Not every upstream server gave a clear answer, so it may exist.",
			remedy: say("Query the VM's DNS servers for it with dig."),
		}
	case t.want.Route == boshdns.ToHandler:
		return problem{
			cause: trait.NoSuchName, hop: vmfacts.HopHandler,
			why:    "The handler for " + t.want.Domain + " is responsible for the name, and has no address for it.",
			remedy: say("Check the spelling, and that the job behind the handler knows the name."),
		}
	}
	return problem{
		cause: trait.NoSuchName, why: "No record, alias or handler on the VM has that name, and every upstream server " +
			"says that it does not exist.",
		remedy: say("Check the spelling. If it should be an alias, check that the job or link which defines it is deployed."),
	}
}

// everyHopDenies is false if a hop was not asked, since that one may have the name.
func (t trial) everyHopDenies() bool {
	sources := t.path.at(vmfacts.HopHandler, vmfacts.HopUpstream)
	return len(sources) > 0 &&
		!slices.ContainsFunc(sources, func(probe vmfacts.Probe) bool { return probe.Count(vmfacts.Status.Denies) == 0 }) &&
		!slices.ContainsFunc(t.Path, func(probe vmfacts.Probe) bool { return probe.Asked == 0 })
}

var addUpstream = thenDeploy("Set `dns` for the VM's network in the cloud config, or `recursors` for bosh-dns")

func (v *vm) checkServer(hop vmfacts.Hop) remedy {
	const check = "Check that server and the network to it. Is it gone for good?"
	switch {
	case hop == vmfacts.HopHandler:
		return redeployWith("its address").after(check)
	case v.System.AsksStub():
		return thenDeploy("Correct `dns` for the VM's network in the cloud config").after(check)
	}
	return thenDeploy("Correct `dns` for the VM's network in the cloud config, or bosh-dns's `recursors`").after(check)
}

func (v *vm) checkLossyServer(hop vmfacts.Hop) remedy {
	const check = "Check that server's load and rate limits, and the network to it."
	if hop == vmfacts.HopHandler || v.System.AsksStub() {
		return say(check)
	}
	return say(check + " Meanwhile, bosh-dns's `recursor_max_retries` makes it try again.")
}
