package dnsblob

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

const lacksSettings = trait.NoSettings

var localDNSOff = Check{
	ID:       "local-dns-off",
	Finds:    "A director that publishes nothing, by its configuration. Needs director.yml or the API.",
	Severity: "warning",
	Remedy:   "Set `director.local_dns.enabled` and redeploy the director.",
	Traits: trait.Traits{
		About: trait.Settings,
		Causes: []trait.Cause{
			{ID: "disabled", Meaning: "`director.local_dns.enabled` is not set"},
		},
	},
	lacks: func(s *Snapshot) string {
		if s.Settings.LocalDNS == nil {
			return lacksSettings
		}
		return ""
	},
	find: func(s *Snapshot) []Finding {
		if !s.Settings.LocalDNSOff() {
			return nil
		}
		return []Finding{Finding{
			Severity: Warning,
			Cause:    "disabled",
			Summary:  "Local DNS is off on this director.",
			Impact:   "It publishes no records and runs no sync-dns, so BOSH DNS names do not resolve.",
		}.advise(advice.Say("Set director.local_dns.enabled to true in the director's manifest and redeploy it."))}
	},
}
