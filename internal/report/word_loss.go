package report

import (
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/loss"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// wordLoss says what a step that was not run would have taken from the VMs.
func wordLoss(lost loss.Loss) string {
	listed := lost.Texts()
	names := words.Count(len(listed), "name")
	var sentences []string
	switch {
	case lost.Resend:
		sentences = append(sentences, "The latest blob lacks "+names+" of running VMs, which an older records.json "+
			"still has. Sending it again would remove "+words.List(listed)+".")
	case !lost.Restored:
		sentences = append(sentences, "A publish would leave running VMs without "+names+", for which the tables have "+
			"no record: "+words.List(listed)+".")
	case len(listed) > 0:
		sentences = append(sentences, "Publishing the restored tables would remove or change "+names+" that VMs have now.")
	case !lost.Unknown:
		sentences = append(sentences, "Publishing the restored tables could remove names that only some VMs have.")
	default:
		sentences = append(sentences, "Publishing the restored tables would remove every name made since the "+
			"backup, and those names are not known.")
	}
	if len(lost.NotSeen) > 0 {
		sentences = append(sentences, "The records.json of "+words.Count(len(lost.NotSeen), "running VM")+
			" was not seen: "+words.List(lost.NotSeen)+".")
	}
	return strings.Join(sentences, " ")
}

func wordWithheld(lost loss.Loss) string {
	if lost.Resend {
		return "The rows are changed, but nothing was sent again. " + wordLoss(lost)
	}
	return "The rows are changed, but nothing was published. " + wordLoss(lost)
}

func (d *Document) lossAdvice(lost loss.Loss) advice.Advice {
	if !lost.Exists() {
		return noAdvice
	}
	const orAccept = "If those names may be removed, add --accept-record-loss."
	if len(lost.NotSeen) == 0 {
		return keepNames(lost).Then(advice.Say(orAccept))
	}
	next := d.seeVMs(lost.NotSeen)
	if len(lost.Names)+len(lost.NoRecord) > 0 {
		next = keepNames(lost).Then(next)
	}
	return next.Then(advice.Say(orAccept))
}

func keepNames(lost loss.Loss) advice.Advice {
	switch {
	case len(lost.Forgotten) > 0:
		return advice.Say("The director does not know these VMs, which were probably created after the backup: " +
			words.List(lost.Forgotten) + ". First find them in your IaaS, and decide whether they are still needed. Then run ").
			Command("bosh deploy").Say(" for their deployments, and repair again.")
	case lost.Restored:
		return advice.Say("First bring the tables up to date with ").Command("bosh cloud-check", "bosh deploy").Say(".")
	}
	return lost.Unignore.Then(advice.Say("Run ").Command("bosh deploy").
		Say(" for those VMs' deployments, which writes their records again."))
}

// seeVMs advises --vms only if that has not been tried on every VM.
func (d *Document) seeVMs(instances []string) advice.Advice {
	deployment, _, _ := vmfacts.Split(instances[0])
	fetch := advice.Bosh(deployment, "ssh", "-c", "sudo cat /var/vcap/instance/dns/records.json", "--results", "--json")
	switch {
	case d.VMsLeftOut == nil:
		return advice.Say("To read every VM's file, add --vms. Or give --records the output of ").Command(fetch).
			Say(", for each deployment.")
	case *d.VMsLeftOut > 0:
		return advice.Say("To read every VM's file, run the command again without --deployment and --instance.")
	}
	return advice.Say("To read the other VMs' files, make those VMs reachable, or give --records the output of ").
		Command(fetch).Say(". The file of a Windows VM cannot be read.")
}
