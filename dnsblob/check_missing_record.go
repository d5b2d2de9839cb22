package dnsblob

import (
	"fmt"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var missingRecord = Check{
	ID:       "missing-record",
	Finds:    "Active, non-compilation VMs with no record, in a deployment with no live task.",
	Severity: "warning",
	Remedy:   "Deploy the deployment again. Only the director can work out a record.",
	lacks:    lacksLocalDNS,
	find:     findMissingRecords,
}

type idSet map[int64]bool

func findMissingRecords(s *Snapshot) []Finding {
	recorded := make(idSet, len(s.Records))
	for _, record := range s.Records {
		recorded[record.InstanceID] = true
	}
	var unnamed, deployments []string
	for instance := range s.Receivers() {
		if !recorded[instance.ID] && !s.deploying(instance.Deployment) {
			unnamed, deployments = append(unnamed, instance.Name()), append(deployments, instance.Deployment)
		}
	}
	if len(unnamed) == 0 {
		return nil
	}
	return []Finding{{
		Severity:  Warning,
		Instances: unnamed,
		Summary:   words.Count(len(unnamed), "running VM") + words.Pick(len(unnamed), " has", " have") + " no DNS record.",
		Impact:    "No VM can resolve these instances, and group names leave them out.",
		Next:      redeploy(deployments),
	}}
}

func redeploy(deployments []string) string {
	deployments = sortedUnique(deployments)
	advice := fmt.Sprintf("Run `bosh -d %s deploy MANIFEST`, which rewrites the records.", shellquote.Join(deployments[0]))
	if len(deployments) > 1 {
		advice += " Do the same for " + words.List(deployments[1:]) + "."
	}
	return advice
}
