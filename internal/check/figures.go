package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// Figures are what the metrics and the table of directors show of a snapshot, besides its findings.
type Figures struct {
	LatestVersion int64
	// VMs counts those that sync-dns serves, or without the database those that were checked.
	VMs, LaggingVMs int
	// OldestLag is the longest that any VM has lacked a published version.
	OldestLag time.Duration
	// LastPass is zero where the log of sync-dns was not read, or shows no pass.
	LastPass time.Time
	// Certificates has each file once, with its earliest date on any VM. The first to expire comes first.
	Certificates []dnsblob.Certificate
}

func figuresOf(snapshot *dnsblob.Snapshot) (figures Figures) {
	figures.LatestVersion = snapshot.NewestVersion()
	_, lagging := snapshot.Overdue()
	figures.LaggingVMs = len(lagging)
	figures.OldestLag = oldestLag(snapshot)
	figures.Certificates = earliestOfEach(snapshot.Certificates)
	for range snapshot.Receivers() {
		figures.VMs++
	}
	if snapshot.VMs != nil && snapshot.VMs.WithoutDatabase {
		figures.VMs = len(snapshot.VMs.VMs)
	}
	if snapshot.SyncDNS != nil {
		figures.LastPass = snapshot.SyncDNS.LastPass
	}
	return figures
}

func oldestLag(snapshot *dnsblob.Snapshot) (oldest time.Duration) {
	published := slices.DeleteFunc(slices.Clone(snapshot.Blobs), func(row dnsblob.Blob) bool {
		return !row.Deliverable() || row.PublishedAt().IsZero()
	})
	if len(published) == 0 || snapshot.Settings.LocalDNSOff() {
		return 0
	}
	slices.SortFunc(published, func(a, b dnsblob.Blob) int { return cmp.Compare(*a.Version, *b.Version) })
	for _, vm := range snapshot.Receivers() {
		missed, _ := slices.BinarySearchFunc(published, vm.Acked+1, func(row dnsblob.Blob, version int64) int {
			return cmp.Compare(*row.Version, version)
		})
		if vm.AckID == 0 && vm.CreatedAt.IsZero() {
			missed = len(published) - 1 // the oldest releases date no VM, so it may be new
		}
		if missed == len(published) {
			continue
		}
		sincePublish := snapshot.TakenAt.Sub(published[missed].PublishedAt())
		oldest = max(oldest, min(sincePublish, snapshot.TakenAt.Sub(vm.CreatedAt)))
	}
	return oldest
}

func earliestOfEach(certificates []dnsblob.Certificate) []dnsblob.Certificate {
	earliest := slices.SortedFunc(slices.Values(certificates), func(a, b dnsblob.Certificate) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Expires.Compare(b.Expires))
	})
	earliest = slices.CompactFunc(earliest, func(a, b dnsblob.Certificate) bool { return a.File == b.File })
	slices.SortStableFunc(earliest, func(a, b dnsblob.Certificate) int { return a.Expires.Compare(b.Expires) })
	return slices.Clone(earliest)
}
