package dnsblob

import "github.com/bosh-dns-repair/bosh-dns-repair/internal/words"

var staleRecord = Check{
	ID: "stale-record",
	Finds: "Rows of `local_dns_records` for a compilation instance, or for an instance that has no VM and was not " +
		"stopped with `--hard`, in a deployment with no live task.",
	Severity: "critical when a live VM now has that address on that network; warning for a compilation instance; " +
		"otherwise info, since finished errands leave these before v277.3.3",
	Remedy: "`repair --remove-stale-records`.",
	find:   findStaleRecords,
}

type address struct{ network, ip string }

type addressSet map[address]bool

// StaleRecords returns the ids of the records that have outlived their VM. Unlike the check, it includes those of
// a deployment with a live task, whose VMs may be about to return: the caller must not remove them until it ends.
func (s *Snapshot) StaleRecords() (ids []int64) {
	instances := s.indexInstances()
	for _, record := range s.Records {
		if instance := instances[record.InstanceID]; instance != nil && instance.needsNoRecord() {
			ids = append(ids, record.ID)
		}
	}
	return ids
}

func (i *Instance) needsNoRecord() bool { return i.Compilation || len(i.VMs) == 0 && !i.Detached }

func findStaleRecords(s *Snapshot) (findings []Finding) {
	instances := s.indexInstances()
	var stale []Record
	reused := addressSet{}
	for _, record := range s.Records {
		// A deploy deletes a VM some time before it replaces the record.
		if instance := instances[record.InstanceID]; instance != nil && instance.needsNoRecord() && !s.deploying(instance.Deployment) {
			stale = append(stale, record)
			reused[address{record.Network, record.IP}] = false
		}
	}
	for _, record := range s.Records {
		at, instance := address{record.Network, record.IP}, instances[record.InstanceID]
		if _, contested := reused[at]; contested && instance != nil && !instance.Compilation && instance.hasActiveVM() {
			reused[at] = true
		}
	}

	misdirected := Finding{Severity: Critical, Summary: " an address that a live VM now has.",
		Impact: "Traffic for the old name reaches another instance, perhaps in another deployment."}
	compiling := Finding{Severity: Warning, Summary: " a compilation instance.",
		Impact: "Such a record can keep the instance from being deleted, which blocks deploys."}
	leftover := Finding{Severity: Info, Summary: " an instance that has no VM.",
		Impact: "The name resolves to an address that nothing answers on, until that address is reused."}
	for _, record := range stale {
		instance, finding := instances[record.InstanceID], &leftover
		if reused[address{record.Network, record.IP}] {
			finding = &misdirected
		} else if instance.Compilation {
			finding = &compiling
		}
		finding.Rows, finding.Instances = append(finding.Rows, record.ID), append(finding.Instances, instance.Name())
	}
	for _, finding := range []Finding{misdirected, compiling, leftover} {
		if n := len(finding.Rows); n > 0 {
			finding.Summary = words.Count(n, "stale record") + words.Pick(n, " points to", " point to") + finding.Summary
			finding.Next = "Run `bosh-dns-repair repair --remove-stale-records`."
			findings = append(findings, finding)
		}
	}
	return findings
}
