package vmcheck

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// A fault is located first. These explain it, and advise only what was seen supports.

const notLoaded = "not-loaded"

// sharedCauses are those of both the names that the operator gives and those that the tool picks.
var sharedCauses = slices.Concat(processCauses, []trait.Cause{
	{ID: notLoaded, Meaning: "bosh-dns's answers do not match the VM's files"},
	{ID: "records-unreadable", Meaning: "bosh-dns may not read records.json"},
	{ID: "not-installed", Meaning: "The VM has no bosh-dns"},
	{ID: "not-configured", Meaning: "The runtime config does not point this stemcell's resolver at bosh-dns"},
	{ID: "passed-by", Meaning: "resolv.conf does not lead to bosh-dns"},
	{ID: "not-routed", Meaning: "systemd-resolved does not send the name to bosh-dns"},
	{ID: "nsswitch", Meaning: "nsswitch.conf does not use DNS"},
	{ID: "no-upstream", Meaning: "The VM has no server for external names"},
	{ID: "upstream-dead", Meaning: "An upstream server or a handler does not reply"},
	{ID: "upstream-lossy", Meaning: "It loses some queries"},
})

var lookupCauses = slices.Concat(sharedCauses, []trait.Cause{
	{ID: "old-records", Meaning: "The latest records have the name, and the VM's do not agree"},
	{ID: trait.NoSuchName, Meaning: "No record, alias or server has the name"},
	{ID: "broken-alias", Meaning: "The alias gives no address"},
	{ID: "filter-before-alias", Meaning: "A filter such as q-s0 is written before an alias"},
	{ID: trait.AliasNotHere, Meaning: "Only other VMs have the job that defines the alias"},
	{ID: trait.NoneInThatState, Meaning: "The name asks for instances by health, and none is in that state"},
	{ID: "no-link-aliases", Meaning: "This release of bosh-dns is too old for link aliases"},
	{ID: "stale-cache", Meaning: "A cache keeps an answer that the upstream server no longer gives"},
	{ID: "upstream-error", Meaning: "An upstream server or a handler replies with an error for this name"},
	{ID: "upstream-slow", Meaning: "It takes a second or more"},
	{ID: "upstreams-differ", Meaning: "Its answer differs from another server's, or from what it gives other VMs"},
	{ID: "denied", Meaning: "A handler denies the domain"},
	{ID: "default-route", Meaning: "systemd-resolved sends external names to bosh-dns too"},
	{ID: "wrong-hosts", Meaning: "/etc/hosts has another address"},
	{ID: "not-in-hosts", Meaning: "/etc/hosts lacks an entry that it should have, or that other VMs have"},
	{ID: "search-domain", Meaning: "The answer is for another name, under a search domain"},
	{ID: "no-search-domain", Meaning: "A short name has no search domain to complete it"},
	{ID: "read-as-number", Meaning: "The name is read as an address"},
})

// explain returns a problem that may leave its severity, its hop and its symptom to the caller.
func (t trial) explain(found suspect) problem {
	switch {
	case isNumber(t.Name):
		return problem{
			severity: critical, cause: "read-as-number", what: "is not looked up",
			why:    "Programs read it as an IP address, and send no DNS query.",
			remedy: say("Give --name a DNS name."),
		}
	case found.hop == vmfacts.HopContainer:
	case t.isOurs() && len(t.want.Addresses) > 0 && t.vm.Records.State != vmfacts.FileUnread && !t.fileAgrees():
		return problem{
			cause: "old-records", hop: vmfacts.HopBoshDNS,
			why:    "The latest records have the name, but the VM's records.json does not agree.",
			remedy: t.vm.fleet.repair("--vms"),
		}
	case t.vm.BoshDNS == nil && t.needsBoshDNS():
		return problem{
			severity: critical, cause: "not-installed", hop: vmfacts.HopBoshDNS,
			why: "bosh-dns is not installed there.", remedy: addBoshDNS,
		}
	}
	switch found.hop {
	case vmfacts.HopUpstream, vmfacts.HopHandler:
		return t.atSource(found)
	case vmfacts.HopBoshDNS:
		return t.atBoshDNS(found)
	case vmfacts.HopResolved, vmfacts.HopSystem:
		return t.atResolver(found)
	case vmfacts.HopHosts:
		return t.atHosts()
	case vmfacts.HopContainer:
	}
	return t.inContainer(found)
}

func (t trial) fileAgrees() bool {
	return slices.Equal(t.vm.own().want(t.Name).Addresses, t.want.Addresses)
}

func (t trial) needsBoshDNS() bool {
	isKnown := t.isOurs() || len(t.vm.fleet.elsewhereOf(t.Name).byRecords) > 0
	return isKnown && !t.want.HostsOnly && len(t.path.at(vmfacts.HopHosts).addresses()) == 0
}

// unexplained says where to look, since no known cause fits.
func (t trial) unexplained(hop vmfacts.Hop, command string) problem {
	located := "The fault is at the hop " + string(hop) + ": every hop after it answers correctly."
	if slices.ContainsFunc(t.Path, func(probe vmfacts.Probe) bool { return probe.Asked == 0 }) {
		located = "The fault is at the hop " + string(hop) + ", or at a later one that was not tested."
	}
	return problem{
		cause:  trait.UnknownCause,
		why:    located + " Its cause is not known.",
		remedy: readLog("To find out more, run ", command, "."),
	}
}

func (t trial) atBoshDNS(found suspect) problem {
	v := t.vm
	job := v.BoshDNS
	switch {
	case job != nil && !job.Answers():
		down := v.notAnswering()
		return problem{cause: down.cause, why: "bosh-dns gives no answer there.", remedy: down.remedy}
	case !t.isOurs() && len(v.fleet.elsewhereOf(t.Name).byRecords) > 0:
		return t.aliasNotHere(found)
	case t.isOurs() && len(t.want.Addresses) == 0:
		return t.notInRecords()
	case v.RecordsMode != "" && t.isOurs():
		return problem{cause: "records-unreadable", why: "bosh-dns may not read the VM's records.json.", remedy: openRecords}
	case t.isFilteredOut():
		return problem{
			cause: trait.NoneInThatState, why: "It asks for instances by health, and bosh-dns knows of none in that state.",
			remedy: just(advice.Say("Run ").Command("bosh instances --ps").Say(" to see their health.")),
		}
	case job.NoLinkAliases && t.want.Alias != nil && t.want.Alias.Source == "":
		return problem{
			cause: "no-link-aliases", why: "It is a link's alias, and this bosh-dns is older than v1.11.0, which brought those.",
			remedy: thenDeploy("Put a newer bosh-dns in the runtime config"),
		}
	case !t.isSteadyReply(found):
	case t.isOurs():
		return v.curedBy(cure.Restart, problem{cause: notLoaded, why: "The VM's files have the name, but bosh-dns has not loaded them."})
	default:
		return v.curedBy(cure.Restart, problem{
			cause: "stale-cache",
			why:   "bosh-dns keeps giving an answer that its upstream servers no longer give, until that expires from its cache.",
		})
	}
	return t.unexplained(found.hop, "sudo tail -n 50 "+logFolder+"/bosh_dns.stdout.log")
}

// isSteadyReply is true of a server that believes what it says, as one does that has old files or an old cache: it
// does not fail, and it says the same each time.
func (t trial) isSteadyReply(found suspect) bool {
	isUneven := func(probe vmfacts.Probe) bool {
		// With no records and no recursors, bosh-dns refuses every name but the one that it checks itself by.
		if probe.Count(isRefusal) == probe.Asked && probe.Hop == vmfacts.HopBoshDNS {
			return len(t.vm.BoshDNS.Upcheck.BoshDNS.Addresses) == 0
		}
		return probe.Varied || errorsOf(probe) >= min(leastFailures, probe.Asked)
	}
	return (found.flaw == wrongAddress || found.flaw == noAddress) && !slices.ContainsFunc(found.probes, isUneven)
}

// isFilteredOut reports whether health explains an empty answer.
func (t trial) isFilteredOut() bool {
	picky := t.want.Health == boshdns.Healthy || t.want.Health == boshdns.Unhealthy
	return picky && t.BoshDNS.Status == vmfacts.NoError && len(t.BoshDNS.Addresses) == 0
}

func (t trial) aliasNotHere(found suspect) problem {
	p := problem{
		severity: critical, cause: trait.AliasNotHere, hop: vmfacts.HopBoshDNS,
		why:    "Other VMs have it as an alias, and no job here defines it.",
		remedy: say("If those VMs need the name, give them the job that defines it. If not, leave them out with -d or --instance."),
	}
	if found.flaw == wrongAddress {
		p.what = "resolves to " + words.List(found.strangers) + ", which the records do not give it"
		p.why += " So another server answered."
	}
	return p
}

func (t trial) notInRecords() problem {
	p := problem{severity: critical, cause: trait.NoSuchName, why: "No record has that name.", remedy: t.vm.fleet.trace(t.Name)}
	filter, alias, _ := strings.Cut(t.Name, ".")
	if broken := t.model.Explain(t.Name); broken != nil {
		p.cause = "broken-alias"
		p.why = broken.Why
		p.remedy = redeployWith("the alias")
	} else if strings.HasPrefix(strings.ToLower(filter), "q-") && t.model.want(alias).Alias != nil {
		p.cause = "filter-before-alias"
		p.why = alias + " is an alias, and bosh-dns takes no filter before an alias."
		p.remedy = say("Use " + alias + " alone, or define another alias whose target has the filter " + filter + ".")
	}
	return p
}

func (t trial) atHosts() problem {
	if t.isOurs() {
		return problem{
			cause:  "wrong-hosts",
			why:    "The VM's records are right, so its /etc/hosts is not. The agent rewrites that with each new version.",
			remedy: t.vm.fleet.repair("--publish"),
		}
	}
	return problem{
		severity: warning, cause: "wrong-hosts", what: "has another address in /etc/hosts than in DNS",
		why:    "Programs get " + words.List(t.path.at(vmfacts.HopHosts).addresses()) + " from /etc/hosts, and send no DNS query.",
		remedy: readLog("If that is not intended, find what wrote the line: ", "grep -i -F "+shellquote.Join(t.Name)+" /etc/hosts", "."),
	}
}
