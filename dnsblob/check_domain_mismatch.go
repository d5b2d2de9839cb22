package dnsblob

import (
	"fmt"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var domainMismatch = Check{
	ID: "domain-mismatch",
	Finds: "Rows of `local_dns_records` under another root domain than the configured one, in a deployment with " +
		"no live task. Needs director.yml, or the API of v271.3.0 or later.",
	Severity: "warning",
	Remedy:   "Deploy each deployment again, or put `dns.domain_name` back.",
	lacks: func(s *Snapshot) string {
		if s.Settings.Domain == "" {
			return "Neither director.yml nor the API gave the DNS settings."
		}
		return ""
	},
	find: findDomainMismatch,
}

func findDomainMismatch(s *Snapshot) []Finding {
	finding := Finding{Severity: Warning, Impact: "Links and aliases use the configured domain, where these instances have no name."}
	instances := s.indexInstances()
	var domains, deployments []string
	for _, record := range s.Records {
		instance := instances[record.InstanceID]
		if instance == nil || record.Domain == "" || strings.EqualFold(record.Domain, s.Settings.Domain) || s.deploying(instance.Deployment) {
			continue
		}
		finding.Rows, finding.Instances = append(finding.Rows, record.ID), append(finding.Instances, instance.Name())
		domains, deployments = append(domains, record.Domain), append(deployments, instance.Deployment)
	}
	n := len(finding.Rows)
	if n == 0 {
		return nil
	}
	finding.Summary = fmt.Sprintf("%s %s under the root domain %s, but the director's is %s.",
		words.Count(n, "record"), words.Pick(n, "is", "are"), words.List(sortedUnique(domains)), s.Settings.Domain)
	finding.Next = redeploy(deployments)
	return []Finding{finding}
}
