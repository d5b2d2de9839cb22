package fleet

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const certificatesDir = "/var/vcap/jobs/bosh-dns/config/certs/"

// Enter puts the look in a snapshot, in place of any earlier one, and of older files from the same VMs.
func (result LookResult) Enter(snapshot *dnsblob.Snapshot) {
	superseded := map[string]bool{}
	for _, held := range result.Held {
		for _, holder := range held.Holders {
			superseded[holder] = true
		}
	}
	var kept []dnsblob.Held
	for _, held := range snapshot.Held {
		others := slices.DeleteFunc(slices.Clone(held.Holders), func(holder string) bool { return superseded[holder] })
		if len(others) > 0 || len(held.Holders) == 0 {
			held.Holders = others
			kept = append(kept, held)
		}
	}
	snapshot.Held = append(kept, result.Held...)
	snapshot.VMs = result.Look

	onVM := func(certificate dnsblob.Certificate) bool { return certificate.Instance != "" }
	snapshot.Certificates = slices.DeleteFunc(slices.Clone(snapshot.Certificates), onVM)
	for _, vm := range result.Look.VMs {
		if vm.BoshDNS == nil {
			continue
		}
		for _, certificate := range vm.BoshDNS.CertificatesInUse() {
			snapshot.Certificates = append(snapshot.Certificates, dnsblob.Certificate{
				File: certificatesDir + certificate.File, Instance: vm.Instance, Expires: certificate.NotAfter,
			})
		}
	}
}

// gather turns the members into facts, with one Held for each distinct file.
func (i *inspector) gather(members []*member) LookResult {
	i.keyring.findSigners()
	result := LookResult{Look: &vmfacts.Look{Names: i.Names, Containers: i.Containers, VMs: make([]vmfacts.VM, len(members))}}
	positions := map[vmfacts.Records]int{}
	for n, m := range members {
		vm := &result.Look.VMs[n]
		if m.seen != nil {
			*vm = m.seen.VM
		}
		vm.Instance = m.name()
		vm.AgentID = m.AgentID
		vm.GroupSize = m.groupSize
		vm.Unseen = m.unseen
		if m.seen == nil {
			continue
		}
		for _, certificate := range m.seen.certificates {
			vm.BoshDNS.Certificates = append(vm.BoshDNS.Certificates, certificate.facts())
		}
		if _, known := positions[vm.Records]; !known {
			positions[vm.Records] = len(result.Held)
			result.Held = append(result.Held, m.seen.file.held())
		}
		held := &result.Held[positions[vm.Records]]
		held.Holders = append(held.Holders, vm.Instance)
	}
	return result
}
