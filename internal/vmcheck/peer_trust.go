package vmcheck

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	healthName      = "health.bosh-dns"
	noHealthFilters = "Its health is unknown, so names can lead to it when it is down, and `q-s3` names leave it out."
)

var healthCauses = []trait.Cause{
	{ID: "health-server-down", Meaning: "bosh-dns-healthcheck is not running"},
	{ID: "health-certificate", Meaning: "Other VMs cannot accept this one's health certificates"},
}

// healthPairs says which of a peer's CA files each health certificate is held to.
var healthPairs = [][2]string{
	{"health/server.crt", "health/client_ca.crt"},
	{"health/client.crt", "health/server_ca.crt"},
}

// peerTrust counts, for each CA file, the VMs that have it and the VMs that have each key in it.
type peerTrust struct {
	holders  map[string]int
	trusting map[[2]string]int
}

func newPeerTrust(vms []*vm) peerTrust {
	trust := peerTrust{holders: map[string]int{}, trusting: map[[2]string]int{}}
	for _, v := range vms {
		if v.BoshDNS == nil {
			continue
		}
		for _, certificate := range v.BoshDNS.CertificatesInUse() {
			trust.holders[certificate.File]++
			for _, key := range sortedUnique(slices.Clone(certificate.Keys)) {
				trust.trusting[[2]string{certificate.File, key}]++
			}
		}
	}
	return trust
}

// healthFaults finds what keeps other VMs from learning this one's health.
func (v *vm) healthFaults() (problems []problem) {
	job := v.BoshDNS
	if !job.Health {
		return nil
	}
	add := func(cause, what string, next remedy) {
		problems = append(problems, problem{severity: warning, cause: cause, what: what, impact: noHealthFilters, remedy: next})
	}
	// At the start of a drain monit stops watching every process, and they run on.
	if state := job.Monit.Healthcheck; state == vmfacts.Unmonitored && !job.Monit.AllStopped || state == vmfacts.Failing {
		next := runOnVM(monitOnVM + "restart bosh-dns-healthcheck")
		if flaw := v.unusableCertificate("health/server"); flaw != "" {
			next = rotateCertificates.after("It cannot start, since " + flaw + ".")
		}
		add("health-server-down", "bosh-dns-healthcheck is not running", next)
	}
	server, found := certificateFile(job, "health/server.crt")
	if found && !slices.Contains(server.Names, healthName) {
		add("health-certificate", "the health certificate lacks the alternative name "+healthName+", so other VMs reject it",
			rotateCertificates.after("Add it to the variable's `alternative_names` in the runtime config."))
		// Older releases of bosh-dns go by the common name.
		if len(server.Names) == 0 && server.CommonName == healthName {
			last := &problems[len(problems)-1]
			last.severity = info
			last.what = "the health certificate has " + healthName + " only as its common name"
			last.impact = "Older releases of bosh-dns accept that, and newer ones reject it."
		}
	}
	isRejected := func(pair [2]string) bool { return v.fleet.trust.rejected(job, pair[0], pair[1]) }
	if slices.ContainsFunc(healthPairs, isRejected) {
		add("health-certificate", "the health certificates are from a CA that other VMs do not trust",
			say("Finish the rotation of bosh-dns's CA: deploy every deployment again."))
	}
	return problems
}

// rejected blames the smaller side of a split, since each side rejects the other. Even sides are both blamed.
func (t peerTrust) rejected(job *vmfacts.BoshDNS, leafFile, caFile string) bool {
	leaf, found := certificateFile(job, leafFile)
	return found && t.holders[caFile] > 0 && 2*t.trusting[[2]string{caFile, leaf.Signer}] <= t.holders[caFile]
}

func certificateFile(job *vmfacts.BoshDNS, file string) (vmfacts.Certificate, bool) {
	for _, certificate := range job.Certificates {
		if certificate.File == file {
			return certificate, true
		}
	}
	return vmfacts.Certificate{}, false
}
