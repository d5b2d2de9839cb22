package dnsblob

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var missingRecord = Check{
	ID:    "missing-record",
	Finds: "Running VMs that have no record, compilation VMs aside. A deployment with a running task is skipped.",
	Severity: "warning; info on v268.4.0 to v270.10 for a VM that the API shows to be an errand's, since those " +
		"releases give a kept-alive errand no record",
	Remedy: "Deploy the deployment again, after `bosh unignore` for an ignored instance. Only the director can create a record.",
	Traits: trait.Traits{
		About: trait.MissingRecords,
		Causes: []trait.Cause{
			{ID: "no-record", Meaning: "A running VM has no record"},
			{ID: "errand", Meaning: "It is a kept-alive errand, which this release gives none"},
		},
	},
	lacks:   lacksLocalDNS,
	leftOut: leftToTasks(findMissingRecords, "a VM with no record"),
	find:    findMissingRecords,
}

func findMissingRecords(s *Snapshot) (findings []Finding) {
	recorded := make(map[int64]bool, len(s.Records))
	for _, record := range s.Records {
		recorded[record.InstanceID] = true
	}
	var unnamed, errands []*Instance
	mayBeErrands := false
	for instance := range s.Receivers() {
		switch {
		case recorded[instance.ID] || s.deploying(instance.Deployment):
		case !s.Director.release().LeavesErrandsUnnamed():
			unnamed = append(unnamed, instance)
		case instance.Errand != nil && *instance.Errand:
			errands = append(errands, instance)
		default:
			unnamed = append(unnamed, instance)
			mayBeErrands = mayBeErrands || instance.Errand == nil
		}
	}
	if len(unnamed) > 0 {
		finding := Finding{
			Severity:  Warning,
			Cause:     "no-record",
			Instances: namesOf(unnamed),
			Summary:   haveNoRecord(unnamed, "running VM") + ".",
			Impact:    "No VM can resolve these instances, and group names leave them out.",
		}.advise(redeploy(unnamed))
		if mayBeErrands {
			finding.Summary += " On this release that is normal for an errand run with --keep-alive; " +
				"with a login to the API, this check can recognise those."
		}
		findings = append(findings, finding)
	}
	if len(errands) > 0 {
		findings = append(findings, Finding{
			Severity:  Info,
			Cause:     "errand",
			Instances: namesOf(errands),
			Summary: haveNoRecord(errands, "errand VM") +
				". This release gives none to an errand run with --keep-alive.",
			Impact: "Other VMs cannot resolve the errand by name. It can still resolve them.",
		}.advise(advice.Say("If the errand needs a name, upgrade the director to v270.11.0 or later.")))
	}
	return findings
}

func haveNoRecord(instances []*Instance, noun string) string {
	return words.Count(len(instances), noun) + words.Pick(len(instances), " has", " have") + " no DNS record"
}
