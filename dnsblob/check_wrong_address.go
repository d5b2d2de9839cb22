package dnsblob

import (
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var wrongAddress = Check{
	ID: "wrong-address",
	Finds: "Rows of `local_dns_records` left from an instance's previous VM, as when an update fails after the new " +
		"VM is made. A deployment with a running task is skipped. The new VM's address comes from `ip_addresses` " +
		"or the API, where either can be read.",
	Severity: "critical when the address is not the VM's, or another running VM has it; info when it is still " +
		"right; otherwise warning",
	Remedy: "`bosh cloud-check`, then deploy again. An ignored instance needs `bosh unignore` first.",
	Traits: trait.Traits{
		About: trait.RecordAddresses,
		Causes: []trait.Cause{
			{ID: "wrong-address", Meaning: "The record's address is not the VM's"},
			{ID: trait.PreviousVM, Meaning: "The record is from an earlier VM, whose address may be the same"},
		},
	},
	lacks:   lacksLocalDNS,
	leftOut: leftToTasks(findWrongAddresses, "a record from an earlier VM"),
	find:    findWrongAddresses,
}

func findWrongAddresses(s *Snapshot) []Finding {
	outdated := s.recordTables().where(func(record Record, instance *Instance) bool {
		return record.outlivedItsVM(instance) && !s.deploying(instance.Deployment)
	})
	occupants := s.recordTables().occupantsOf(outdated)
	networks := map[*Instance]int{}
	for _, record := range outdated {
		networks[record.instance]++
	}

	var wrong, unknown, right []namedRecord
	var details []string
	for _, record := range outdated {
		instance := record.instance
		occupant := occupants[record.address()]
		// A dynamic network's address may be absent from the list, so a short list rules nothing out.
		ruledOut := instance.knowsAddressOn(record.Network) || len(instance.Addresses) >= networks[instance]
		switch {
		case instance.has(record.address()):
			right = append(right, record)
		case occupant != nil && occupant != instance:
			wrong = append(wrong, record)
			details = append(details, nowBelongsTo(record, occupant))
		case ruledOut:
			wrong = append(wrong, record)
			details = append(details, fmt.Sprintf("%s should be %s", record.IP, instance.addressesOn(record.Network)))
		default:
			unknown = append(unknown, record)
		}
	}
	return slices.Concat(
		leftFromPreviousVM(wrong, Finding{
			Severity: Critical,
			Cause:    "wrong-address",
			Summary:  "and the address is wrong: " + words.List(details) + ".",
			Impact:   "Traffic for these names reaches nothing, or another instance, perhaps in another deployment.",
		}),
		leftFromPreviousVM(unknown, Finding{
			Severity: Warning,
			Cause:    trait.PreviousVM,
			Summary:  "and the new VM's address cannot be seen from here.",
			Impact:   "If `bosh vms` shows another address, traffic for these names goes to the wrong place.",
		}),
		leftFromPreviousVM(right, Finding{
			Severity: Info,
			Cause:    trait.PreviousVM,
			Summary:  "but the address is still right.",
			Impact:   "Names resolve correctly. The update that made the new VM probably did not finish.",
		}))
}

func (i *Instance) addressesOn(network string) string {
	var ips []string
	for _, address := range i.Addresses {
		if address.Network == network || !i.knowsAddressOn(network) {
			ips = append(ips, address.IP)
		}
	}
	if len(ips) > 1 {
		return "one of " + words.List(ips)
	}
	return words.List(ips)
}

// leftFromPreviousVM completes a finding whose summary continues "2 records are left from a previous VM,".
func leftFromPreviousVM(records []namedRecord, finding Finding) []Finding {
	if len(records) == 0 {
		return nil
	}
	finding.Summary = fmt.Sprintf("%s %s left from a previous VM, %s",
		words.Count(len(records), "record"), words.Pick(len(records), "is", "are"), finding.Summary)
	instances := instancesOf(records)
	next := advice.Say("Run ").Command(inEachDeployment(instances, "cloud-check")...).
		Say(", then ").Command(inEachDeployment(instances, "deploy", "MANIFEST")...).Say(".")
	return finding.advise(unignoreFirst(instances).Then(next)).aboutRecords(records)
}
