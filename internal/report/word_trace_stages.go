package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const (
	needsIndex   = "Names that start with an index exist only with local_dns.include_index, "
	correctAlias = " Correct the alias in the manifest or runtime config, and deploy."
)

// wordStage returns what a stage shows, and what to do if it is at fault.
func wordStage(stage trace.Stage, result trace.Result) (detail string, next advice.Advice) {
	facts := result.Facts
	next = adviceOf(stage.Finding)
	onTheVM := lookOnTheVM("On the VM, ")
	heard := wordReply(stage.Reply)
	switch stage.Reason {
	case trace.NotOnPath:
		detail = whyNoRecord(result.Kind)
	case trace.NoDatabase:
		detail = "There is no director's database here."
	case trace.ByFinding:
		detail = stage.Finding.Summary
		if stage.Stage == trace.StageAcks && len(stage.Finding.Instances) > 0 && !stage.Finding.IsAbout(trait.VM) {
			detail += " Lagging: " + words.List(stage.Finding.Instances) + "."
		}
	case trace.RecordsGive:
		detail = "The records give " + words.List(stage.Addresses) + "."
	case trace.NoRecordOfInstance:
		detail = facts.Unrecorded + " is running, but has no record."
		if facts.MayBeKeptErrand {
			detail += " On this release that is normal for an errand run with --keep-alive."
		}
	case trace.RecordOutlivedVM:
		detail = fmt.Sprintf("It gives %s, by record %d, whose VM is gone.", stage.Record.IP, stage.Record.ID)
	case trace.RootDomainMoved:
		detail = "No record has this name. " + stage.Finding.Summary
	case trace.IndexSettingUnknown:
		detail = needsIndex + "and only director.yml or the blob shows whether that is on."
	case trace.IndexSettingOff:
		return needsIndex + "which is off.", advice.Say("Use q-i" + result.Name + ", or the instance's UUID.")
	case trace.NotInRecords:
		detail, next = wordAbsence(result)
		// missing-record is silent during a deploy, so a VM that has just booted ends up here.
		if facts.TaskIsRunning && facts.Expected.Code == boshdns.NXDomain {
			next = next.Say(" If a running task is still adding it, trace again when that has ended.")
		}
	case trace.BlobNotRead:
		detail = "The latest blob was not read. " + facts.BlobProblem
	case trace.NothingPublished:
		detail = "Nothing has been published."
	case trace.Acknowledged:
		detail = fmt.Sprintf("%d of %s acknowledged version %d.", facts.Acknowledged, words.Count(facts.Receivers, "VM"), facts.NewestVersion)
		if facts.Acknowledged < facts.Receivers {
			detail += " The rest are under a minute late."
		}
	case trace.NoFileSeen:
		detail = "No VM's records.json was read. Add --vms or --records."
	case trace.FileMissing:
		return "There is no records.json on " + words.List(stage.Copy.Holders) + ".", adviceOnNoFile(next)
	case trace.FileDamaged:
		return "The records.json on " + words.List(stage.Copy.Holders) + " is damaged: " + stage.Copy.Damage + ".", adviceOnNoFile(next)
	case trace.CopyGives, trace.CopyLacks, trace.CopyDiffers:
		return wordCopy(stage, facts), adviceOnCopy(stage, result)

	case trace.AliasGives:
		detail = "The alias itself gives " + words.List(stage.Addresses) + "."
	case trace.HiddenByAlias:
		return "It is not an alias, but there is an alias " + facts.ClaimedBy + ". bosh-dns answers every name below that itself, " +
			"and forwards none.", advice.Say("Add an alias for this name, or rename the one above it.")
	case trace.AliasLoop:
		return facts.Broken.Why, advice.Say("Do not restart bosh-dns with these files." + correctAlias)
	case trace.AliasBroken:
		return facts.Broken.Why, advice.Say("A target is an IPv4 address, or a name such as " +
			"*.GROUP.NETWORK.DEPLOYMENT.DOMAIN." + correctAlias)

	case trace.HandlerDenies:
		return "The handler for " + facts.Expected.Domain + " denies every name below it.",
			advice.Say("If that is not intended, remove the handler from the manifest or runtime config, and deploy.")
	case trace.OnlyFromVM:
		detail = "They can be tested only from the VM."
	case trace.ServersAsked:
		detail = wordServers(stage.Servers) + causeOf(stage.Finding)

	case trace.ServedFromHosts:
		detail = "A name that starts with an index is served from /etc/hosts, not by bosh-dns."
	case trace.NameCannotBeAsked:
		detail = "A VM can look up only a name of letters, digits, - and _."
	case trace.VMsAskedInstead:
		detail = "Each VM's own resolver was tested instead."
	case trace.NoQuerySent:
		detail = "No query was sent. Add --resolver to send one."
	case trace.ResolverGives, trace.ResolverFails:
		return heard + ".", onTheVM
	case trace.ResolverGivesOthers:
		return heard + ", which the records do not give.", onTheVM
	case trace.ResolverTimedOut:
		return heard + ": nothing answered, which says nothing about the name. bosh-dns may be hung.", onTheVM
	case trace.RecursorsOff:
		detail = heard + ": it has no such alias, and its recursors are off. " +
			"That is usual on Noble, where systemd-resolved (127.0.0.53) resolves external names."
	case trace.NotFoundBehind:
		return heard + ". bosh-dns also says that when its recursors time out.",
			advice.Say(`On the VM, look for "error recursing" in /var/vcap/sys/log/bosh-dns.`).Then(adviceOnExternalName(result))
	case trace.NotFoundByResolver:
		return heard + ": it is running, and does not know the name.", onTheVM
	case trace.NoneUnhealthy:
		detail = heard + ". The name asks for unhealthy instances, and there are none."
	case trace.NoneHealthy:
		return heard + ". The name asks for healthy instances, and none is known to be. " +
			"The first query for a name can also fail like this.", onTheVM
	case trace.EmptyAnswer:
		return heard + ". Before v1.18, that is how bosh-dns says that it does not know a name.", onTheVM

	case trace.NoVMChosen:
		detail = "No VM was checked."
	case trace.AliasNotInDeployment:
		detail = onVMs(stage, result) + "no job in the deployment defines this alias, so it is not expected there."
	case trace.VMSkipped:
		detail = onVMs(stage, result) + "the name was not checked: " + string(stage.VM.Cause) + "."
	case trace.VMNotSeen:
		detail = onVMs(stage, result) + "nothing could be checked: " + string(stage.VM.Cause) + "."
	case trace.VMAsked:
		detail = onVMs(stage, result) + wordLookup(stage) + wordOwnMeaning(stage.VM.OwnMeaning) + causeOf(stage.Finding)
	case trace.OtherGoodAnswers:
		detail = onVMs(stage, result) + "it gives other addresses, none of them wrong."
	}
	return detail, next
}

func whyNoRecord(kind trace.Kind) string {
	switch kind {
	case trace.OutsideName:
		return "Not used for external names."
	case trace.HandlerName:
		return "Not used for a handler's names."
	case trace.Upcheck:
		return "bosh-dns answers this name by itself."
	case trace.UnknownName:
		return "No record or link alias is known to have this name."
	case trace.InstanceName, trace.LinkAlias, trace.JobAlias, trace.BelowAlias:
	}
	return "bosh-dns needs no record for this name."
}

func wordAbsence(result trace.Result) (detail string, next advice.Advice) {
	const shape = "A name is UUID.GROUP.NETWORK.DEPLOYMENT.DOMAIN."
	facts := result.Facts
	switch facts.Absence {
	case trace.CapitalInRoot:
		return "The root domain " + facts.RootDomain + " has a capital letter, and bosh-dns compares it with names in lower case.",
			advice.Say("Write dns.domain_name in lower case, redeploy the director, and then deploy each deployment.")
	case trace.NoSuchTarget:
		detail = facts.Broken.Why
		if groups := facts.LikeGroups; len(groups) > 0 {
			detail += words.Pick(len(groups), " The only group is ", " The groups are ") + words.List(groups) + "."
		}
		return detail, advice.Say("Check that the alias names an instance group, network and deployment that exist.")
	case trace.NoSuchLinkAlias:
		return "No link alias has this name.", advice.Say("Check that the link which should define it is deployed, " +
			"and that any UUID in the name is of an instance in the link's group.")
	case trace.Malformed:
		return "bosh-dns answers FORMERR, because " + facts.Expected.Flaw + ".", advice.Say(shape)
	case trace.LeadingStar:
		return `No record has this name. A leading "*" means all instances only in an alias's target.`,
			advice.Say("Use q-s0" + result.Name[1:] + ".")
	case trace.NoSuchRecord:
	}
	return "No record has this name.", advice.Say("Compare it with ").Command("bosh instances").Say(". " + shape)
}

func wordCopy(stage trace.Stage, facts trace.Facts) string {
	detail := fmt.Sprint("Version ", stage.Copy.Version)
	if stage.Stage == trace.StageRecords {
		detail += ", in " + words.List(stage.Copy.Holders) + ","
	}
	switch {
	case stage.Copy.HasIgnoredRecords:
		return detail + ` lacks the name. It has records with no "domain", which bosh-dns ignores.`
	case stage.Reason == trace.CopyLacks:
		return detail + " lacks the name."
	}
	detail += " gives " + words.List(stage.Addresses) + "."
	if stage.Reason == trace.CopyDiffers && len(facts.Expected.Addresses) > 0 {
		detail += " It should give " + words.List(facts.Expected.Addresses) + "."
	}
	return detail
}

// wordReply is a sentence without its full stop.
func wordReply(reply trace.Reply) string {
	switch {
	case reply.TimedOut:
		return reply.Server + " timed out"
	case reply.Code == "":
		return strings.TrimSuffix(reply.Server+" cannot be reached: "+reply.Failure, ": ")
	case reply.Code != boshdns.NoError:
		return reply.Server + " answers " + string(reply.Code)
	case len(reply.Addresses) == 0:
		return reply.Server + " answers with no address"
	}
	return reply.Server + " answers " + words.List(reply.Addresses)
}

func wordServers(probes []vmfacts.Probe) string {
	if len(probes) == 0 {
		return "This VM's files name no DNS server."
	}
	said := make([]string, len(probes))
	for i, probe := range probes {
		said[i] = wordReply(trace.ReplyOf(probe))
		switch {
		case probe.Asked == 0:
			said[i] = strings.TrimSpace(probe.Server + " not tested: " + probe.NotAsked)
		case probe.Answered > 0 && probe.Answered < probe.Asked:
			said[i] += fmt.Sprintf(" to %d of %d queries", probe.Answered, probe.Asked)
		}
	}
	return strings.Join(said, "; ") + "."
}

// onVMs names the VMs of a stage, but only counts those of the largest one that is right.
func onVMs(stage trace.Stage, result trace.Result) string {
	if result.Facts.Here {
		return "On this VM, "
	}
	usual := slices.IndexFunc(result.Stages, func(other trace.Stage) bool {
		return other.Stage == trace.StageVMs && other.Status == trace.OK
	})
	if usual >= 0 && len(stage.Instances) > 1 && stage.Instances[0] == result.Stages[usual].Instances[0] {
		return fmt.Sprintf("On %d of %d VMs, ", len(stage.Instances), len(result.VMs))
	}
	return "On " + words.List(stage.Instances) + ", "
}

func wordLookup(stage trace.Stage) string {
	switch {
	case len(stage.Addresses) > 0:
		return "it gives " + words.List(stage.Addresses) + "."
	case stage.VM.Denial == "":
		return "it does not resolve."
	case stage.VM.Denial == vmfacts.NoError:
		return "bosh-dns answers with no address."
	}
	return "bosh-dns answers " + string(stage.VM.Denial) + "."
}

func wordOwnMeaning(want *boshdns.Answer) string {
	switch {
	case want == nil:
	case want.Alias != nil && len(want.Alias.Targets) > 0:
		return " There it is an alias of " + words.List(want.Alias.Targets) + "."
	case want.Route == boshdns.ToHandler:
		return " There the handler for " + want.Domain + " takes it."
	case want.Route == boshdns.ToRecursors:
		return " No job there defines it."
	}
	return ""
}

func causeOf(finding *trace.Finding) string {
	if finding == nil {
		return ""
	}
	return " " + cmp.Or(finding.Why, finding.Impact)
}
