package vmcheck

import (
	"cmp"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// atResolver explains a fault between the program and the first DNS server that is right.
func (t trial) atResolver(found suspect) problem {
	system := t.vm.System
	switch {
	case t.want.HostsOnly, len(t.Path) == 0 && t.isOurs() && found.flaw == wrongAddress:
		p := t.atHosts()
		p.hop = vmfacts.HopHosts
		if found.flaw != wrongAddress {
			p.cause = "not-in-hosts"
		}
		return p
	case system.SkipsDNS:
		return problem{
			cause: "nsswitch", hop: vmfacts.HopSystem, why: "The hosts line of /etc/nsswitch.conf does not use DNS.",
			remedy: readLog("Put dns back in that line. To see it, run ", "grep hosts /etc/nsswitch.conf", "."),
		}
	case t.isOurs() && t.vm.passedBy(t.Name) != nil:
		return *t.vm.passedBy(t.Name)
	case found.hop == vmfacts.HopSystem && t.isForAnotherName():
		return t.underSearchDomain()
	case found.hop == vmfacts.HopSystem:
		return t.unexplained(found.hop, "cat /etc/resolv.conf /etc/nsswitch.conf")
	case !t.isOurs() && system.LinkIsDefault && found.probes[0].Count(isRefusal) > 0:
		return problem{
			cause: "default-route", why: "systemd-resolved sends external names to bosh-dns too, which refuses them.",
			remedy: runOnVM("sudo resolvectl default-route bosh-dns no"),
		}
	case !t.isOurs() && t.isSteadyReply(found):
		return problem{
			cause: "stale-cache", why: "systemd-resolved keeps giving an answer that its upstream servers do not give.",
			remedy: runOnVM("sudo resolvectl flush-caches"),
		}
	}
	return t.unexplained(found.hop, "resolvectl status; sudo journalctl -n 50 -u systemd-resolved")
}

func isRefusal(status vmfacts.Status) bool { return status == "REFUSED" }

func (t trial) underSearchDomain() problem {
	other := cmp.Or(t.FoundAs, "a name under a search domain")
	return problem{
		severity: critical, cause: "search-domain", what: "does not resolve as it is written",
		why: "The system's resolver answers with " + words.List(t.System.Addresses) + ", which is the address of " +
			other + ". A search domain may have a wildcard.",
		remedy: say("If it should be an alias, deploy the job or link that defines it. Check the search domains of the VM's network."),
	}
}

// passedBy returns the setting that keeps a name from bosh-dns, or nil.
func (v *vm) passedBy(name string) *problem {
	job := v.BoshDNS
	system := v.System
	first := system.FirstNameserver()
	switch {
	case job == nil, first == job.Address:
		return nil
	case system.AsksStub() && !job.Resolved:
		return &problem{
			cause: "not-configured", hop: vmfacts.HopResolved,
			why:    "Programs use systemd-resolved, and bosh-dns is not set to register with it.",
			remedy: thenDeploy("For this stemcell, set `configure_systemd_resolved: true` for bosh-dns in the runtime config"),
		}
	case job.Resolved && system.Stub != "" && !system.AsksStub():
		return &problem{
			cause: "passed-by", hop: vmfacts.HopSystem,
			why:    "/etc/resolv.conf starts with " + cmp.Or(first, "no nameserver") + ", not with systemd-resolved.",
			remedy: runOnVM("sudo ln -sf /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf"),
		}
	case job.Resolved:
		return v.notRouted(name)
	case job.Monit.Server != "" && job.Monit.Resolvconf == "":
		return &problem{
			cause: "not-configured", hop: vmfacts.HopSystem, why: "Nothing points the system's resolver at bosh-dns.",
			remedy: thenDeploy("Set `override_nameserver`, or on Noble `configure_systemd_resolved`, for bosh-dns in " +
				"the runtime config"),
		}
	}
	return new(v.curedBy(cure.RenewByResolvconf, problem{
		cause: "passed-by", hop: vmfacts.HopSystem,
		why: "resolv.conf starts with " + cmp.Or(first, "no nameserver") + ", not with bosh-dns.",
	}))
}

// notRouted is passedBy for systemd-resolved, which learns bosh-dns's domains only when that starts.
func (v *vm) notRouted(name string) *problem {
	p := problem{cause: "not-routed", hop: vmfacts.HopResolved}
	switch system := v.System; {
	case system.UpstreamsUnseen != "":
		return nil
	case !slices.Contains(system.LinkServers, v.BoshDNS.Address):
		p.why = "systemd-resolved does not have bosh-dns among its servers."
		if v.BoshDNS.BPM { // no script of the job's sets the server of a link that exists
			p.remedy = runOnVM("sudo resolvectl dns bosh-dns " + v.BoshDNS.Address + "; sudo " + string(cure.RunPreStart))
			return &p
		}
	case name == "", system.Routes(name), system.LinkIsDefault:
		return nil
	default:
		p.why = "systemd-resolved does not send " + name + " to bosh-dns. It learns the domains only when bosh-dns starts."
	}
	return v.renewRoutes(p)
}
