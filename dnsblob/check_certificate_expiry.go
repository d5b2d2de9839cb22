package dnsblob

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const (
	expiryNotice = 14 * 24 * time.Hour
	// Only clients of the API see this one, and DNS is delivered without them.
	apiCertificate = "/jobs/director/config/ssl/director.pem"
)

// Certificate is a file that the delivery or the resolving of names depends on.
type Certificate struct {
	File string `json:"file"`
	// Instance names the deployed VM that has the file. It is empty for the director VM.
	Instance string `json:"instance,omitempty"`
	// Expires is the date of a file's first certificate, or of the last to expire in a bundle of CAs.
	Expires time.Time `json:"expires"`
}

var certificateExpiry = Check{
	ID: "certificate-expiry",
	Finds: "Certificates of the director, NATS, the blobstore, the database connection or bosh-dns that have " +
		"expired, or will within 14 days. Of a CA bundle, the last to expire counts. The director's need the " +
		"director VM, and no database.",
	Severity: "critical when expired, except the API's own; warning for that one, and within 14 days",
	Remedy:   "Rotate the certificate, then redeploy the director, or the deployment for one of bosh-dns's.",
	Traits: trait.Traits{
		About:         trait.DirectorVM | trait.VM,
		WithoutTables: true,
		Causes: []trait.Cause{
			{ID: "expired", Meaning: "A certificate has expired"},
			{ID: "expiring", Meaning: "It will within 14 days"},
		},
	},
	leftOut: func(s *Snapshot) string {
		switch {
		case slices.ContainsFunc(s.Certificates, func(c Certificate) bool { return c.Instance == "" }):
			return ""
		case s.Machine == nil:
			return offTheDirectorVM
		}
		return "None of the director's certificate files could be read."
	},
	find: findExpiringCertificates,
}

func findExpiringCertificates(s *Snapshot) []Finding {
	rotateOnDirector := advice.Say("Rotate what is listed, and redeploy the director with ").Command("bosh create-env").
		Say(". A new NATS or blobstore CA also needs every VM to be redeployed.")
	rotateOnVMs := advice.Say("Rotate bosh-dns's certificates, then deploy each deployment again.")
	var expired, expiredAPI, expiring, expiredOnVMs, expiringOnVMs []Certificate
	for _, certificate := range s.Certificates {
		left := certificate.Expires.Sub(s.TakenAt)
		switch {
		case left > expiryNotice:
		case certificate.Instance != "" && left < 0:
			expiredOnVMs = append(expiredOnVMs, certificate)
		case certificate.Instance != "":
			expiringOnVMs = append(expiringOnVMs, certificate)
		case left >= 0:
			expiring = append(expiring, certificate)
		case strings.HasSuffix(certificate.File, apiCertificate):
			expiredAPI = append(expiredAPI, certificate)
		default:
			expired = append(expired, certificate)
		}
	}
	return slices.Concat(
		Finding{
			Severity: Critical,
			Cause:    "expired",
			Summary:  "Expired on the director:",
			Impact:   "Connections that depend on it fail, so records cannot be published or cannot reach VMs.",
		}.advise(rotateOnDirector).aboutCertificates(expired),
		Finding{
			Severity: Critical,
			Cause:    "expired",
			Summary:  "Expired on deployed VMs:",
			Impact:   "Health checks between VMs fail, and bosh-dns may not start again once it stops.",
		}.advise(rotateOnVMs).aboutCertificates(expiredOnVMs),
		Finding{
			Severity: Warning,
			Cause:    "expired",
			Summary:  "The API's certificate has expired:",
			Impact:   "`bosh` and the health monitor cannot connect. Published records still reach VMs.",
		}.advise(advice.Say("Rotate the director's certificate, and redeploy the director with ").Command("bosh create-env").Say(".")).aboutCertificates(expiredAPI),
		Finding{
			Severity: Warning,
			Cause:    "expiring",
			Summary:  "Expiring within 14 days on the director:",
			Impact:   "From that date, connections that depend on it fail.",
		}.advise(rotateOnDirector).aboutCertificates(expiring),
		Finding{
			Severity: Warning,
			Cause:    "expiring",
			Summary:  "Expiring within 14 days on deployed VMs:",
			Impact:   "From that date, health checks between VMs fail, and bosh-dns may not start.",
		}.advise(rotateOnVMs).aboutCertificates(expiringOnVMs))
}

// aboutCertificates ends the summary with each file and date, or returns nothing if there are none.
func (f Finding) aboutCertificates(certificates []Certificate) []Finding {
	if len(certificates) == 0 {
		return nil
	}
	var files []string
	for _, certificate := range certificates {
		files = append(files, fmt.Sprintf("%s (%s)", certificate.File, toTheMinute(certificate.Expires)))
		if certificate.Instance != "" {
			f.Instances = append(f.Instances, certificate.Instance)
		}
	}
	f.Summary += " " + words.List(sortedUnique(files)) + "."
	return []Finding{f}
}

func toTheMinute(at time.Time) string { return at.UTC().Format("2006-01-02 15:04 UTC") }
