package dnsblob

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

const (
	fullBelowBytes = 16 << 20
	// A disk is nearly full only under both of these, since 2% of a large one is plenty.
	nearlyFullBytes   = 1 << 30
	nearlyFullPercent = 2
)

var diskFull = Check{
	ID: "disk-full",
	Finds: "Too little free space on the director's `/var/vcap/store` or `/var/vcap/data`. " +
		"Needs the director VM, and no database.",
	Severity: "critical under 16 MiB or out of inodes; warning under both 2% and 1 GiB",
	Remedy: "Free some space or enlarge the disk, then run `check` again: a publish that failed meanwhile may have " +
		"left a broken row.",
	Traits: trait.Traits{
		About:         trait.DirectorVM,
		WithoutTables: true,
		Causes: []trait.Cause{
			{ID: "full", Meaning: "The disk is full"},
			{ID: "no-inodes", Meaning: "It is out of inodes"},
			{ID: "nearly-full", Meaning: "It is nearly full"},
		},
	},
	lacks: func(s *Snapshot) string {
		if s.Machine == nil {
			return offTheDirectorVM
		}
		return ""
	},
	leftOut: func(s *Snapshot) string { return s.Machine.DisksUnseen },
	find:    findFullDisks,
}

func findFullDisks(s *Snapshot) (findings []Finding) {
	for _, disk := range s.Machine.Disks {
		room := fmt.Sprintf("%s of %s is free", byteSize(disk.FreeBytes), byteSize(disk.Bytes))
		finding := Finding{
			Severity: Critical,
			Cause:    "full",
			Impact:   "Publishes fail, and the database, the blobstore or the workers may stop.",
		}.advise(advice.Say("On the director VM, run ").Command("sudo du -xh --max-depth=2 " + disk.Path).
			Say(" to see what fills it. Free some space, or enlarge the disk."))
		switch {
		case disk.FreeBytes < fullBelowBytes:
			finding.Summary = fmt.Sprintf("The disk of %s is full: %s.", disk.Path, room)
		case disk.Inodes > 0 && disk.FreeInodes == 0:
			finding.Summary = fmt.Sprintf("The disk of %s is out of inodes, so no file can be made on it.", disk.Path)
			finding.Cause = "no-inodes"
			finding = finding.advise(advice.Say("On the director VM, run ").Command("sudo du -x --inodes --max-depth=2 " + disk.Path).
				Say(" to see where the files are. Remove some, or enlarge the disk."))
		case disk.FreeBytes < nearlyFullBytes && disk.FreeBytes*100 < disk.Bytes*nearlyFullPercent:
			finding.Severity = Warning
			finding.Cause = "nearly-full"
			finding.Summary = fmt.Sprintf("The disk of %s is nearly full: %s.", disk.Path, room)
			finding.Impact = "Once it is full, publishes fail and the database may stop."
		default:
			continue
		}
		findings = append(findings, finding)
	}
	return findings
}

func byteSize(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }
