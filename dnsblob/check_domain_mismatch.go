package dnsblob

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var domainMismatch = Check{
	ID: "domain-mismatch",
	Finds: "A root domain with a capital letter, under which no group name or alias resolves. Also rows of " +
		"`local_dns_records` under another root domain than the configured one, which needs director.yml or the " +
		"API of v271.3.0 or later. A deployment with a running task is skipped.",
	Severity: "critical for records under a domain with a capital letter; otherwise warning",
	Remedy:   "Correct `dns.domain_name` if it is wrong, and deploy each deployment again.",
	Traits: trait.Traits{
		About: trait.RootDomain,
		Causes: []trait.Cause{
			{ID: "capital-letter", Meaning: "The root domain has a capital letter"},
			{ID: "other-domain", Meaning: "Records are under another domain than the configured one"},
		},
	},
	leftOut: func(s *Snapshot) string {
		if s.Settings.Domain == "" {
			return lacksSettings
		}
		return leftToTasks(findDomainMismatch, "a record under another root domain")(s)
	},
	find: findDomainMismatch,
}

func findDomainMismatch(s *Snapshot) []Finding {
	configured := s.Settings.Domain
	// A running deploy rewrites records under the configured domain, which helps only if that one is good.
	mayBeFixed := func(i *Instance) bool { return s.deploying(i.Deployment) && configured != "" }
	capitalised := s.recordTables().where(func(record Record, i *Instance) bool {
		return hasCapital(cmp.Or(record.Domain, configured)) && (hasCapital(configured) || !mayBeFixed(i))
	})
	elsewhere := s.recordTables().where(func(record Record, i *Instance) bool {
		differs := configured != "" && record.Domain != "" && !strings.EqualFold(record.Domain, configured)
		return differs && !hasCapital(record.Domain) && !mayBeFixed(i)
	})
	return slices.Concat(capitalDomain(capitalised, configured), otherDomain(elsewhere, configured))
}

func hasCapital(domain string) bool { return domain != strings.ToLower(domain) }

func capitalDomain(records []namedRecord, configured string) []Finding {
	const why = "bosh-dns turns each query into lower case but not its records, "
	lowerIt := advice.Say("Set dns.domain_name to lower case in the director's manifest and redeploy the director.")
	if len(records) == 0 && hasCapital(configured) {
		return []Finding{Finding{
			Severity: Warning,
			Cause:    "capital-letter",
			Summary:  fmt.Sprintf("The director's root domain, %s, has a capital letter.", configured),
			Impact:   why + "so after the next deploy no group name or alias will resolve.",
		}.advise(lowerIt)}
	}
	if len(records) == 0 {
		return nil
	}
	next := redeploy(instancesOf(records))
	if configured == "" || hasCapital(configured) {
		next = lowerIt.Then(next)
	}
	return Finding{
		Severity: Critical,
		Cause:    "capital-letter",
		Summary:  recordsAreUnder(records, configured) + ", which has a capital letter.",
		Impact:   why + "so no group name or alias of these instances resolves.",
	}.advise(next).aboutRecords(records)
}

func otherDomain(records []namedRecord, configured string) []Finding {
	if len(records) == 0 {
		return nil
	}
	return Finding{
		Severity: Warning,
		Cause:    "other-domain",
		Summary:  recordsAreUnder(records, configured) + ", but the director's is " + configured + ".",
		Impact:   "Links and aliases use the configured domain, where these instances have no name.",
	}.advise(redeploy(instancesOf(records))).aboutRecords(records)
}

func recordsAreUnder(records []namedRecord, configured string) string {
	domains := make([]string, len(records))
	for i, record := range records {
		domains[i] = cmp.Or(record.Domain, configured)
	}
	return fmt.Sprintf("%s %s under the root domain %s",
		words.Count(len(records), "record"), words.Pick(len(records), "is", "are"), words.List(sortedUnique(domains)))
}
