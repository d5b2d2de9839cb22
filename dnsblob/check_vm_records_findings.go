package dnsblob

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// fileGroup is the files that one finding is about.
type fileGroup struct {
	fault    fileFault
	delivery delivery
	severity Severity

	instances []string
	versions  []int64
	details   []string
	diff      nameDiff
}

func findFaultyFiles(s *Snapshot) (findings []Finding) {
	var groups []*fileGroup
	for _, file := range s.faultyFiles() {
		diff := s.diffFromLatest(file.held.Zone)
		severity := Warning
		if file.held.State != "" || diff.misleads {
			severity = Critical
		}
		at := slices.IndexFunc(groups, func(g *fileGroup) bool {
			return g.fault == file.fault && g.delivery == file.delivery && g.severity == severity
		})
		if at < 0 {
			at = len(groups)
			groups = append(groups, &fileGroup{fault: file.fault, delivery: file.delivery, severity: severity})
		}
		groups[at].add(file, diff)
	}
	for _, group := range groups {
		findings = append(findings, Finding{
			Severity:  group.severity,
			Instances: group.instances,
			Summary:   group.summary(),
			Impact:    group.impact(),
			Next:      group.next(s.VMs != nil),
		})
	}
	return findings
}

func (g *fileGroup) add(file faultyFile, diff nameDiff) {
	for _, who := range file.holders {
		g.instances = append(g.instances, who.name)
	}
	g.versions = append(g.versions, file.held.Version)
	g.details = append(g.details, cmp.Or(file.held.Detail, "it cannot be read"))
	g.diff.lacking = sortedUnique(append(g.diff.lacking, diff.lacking...))
	g.diff.surplus = sortedUnique(append(g.diff.surplus, diff.surplus...))
}

func (g *fileGroup) summary() string {
	n := len(sortedUnique(slices.Clone(g.instances)))
	subject := words.Count(n, "VM") + words.Pick(n, " has", " have")
	versions := words.Numbered("version", slices.Compact(slices.Sorted(slices.Values(g.versions))))
	switch {
	case g.fault == fileMissing:
		return subject + " no records.json."
	case g.fault == fileDamaged:
		return subject + " a damaged records.json: " + strings.Join(sortedUnique(g.details), "; ") + "."
	case g.fault == fileBehind:
		return subject + " " + versions + ", but other VMs have a later one." + g.diff.String()
	case g.fault == fileAltered && g.delivery == byDirector:
		return subject + " " + versions + " with other names than other VMs have in it." + g.diff.String()
	case g.fault == fileAltered:
		return subject + " " + versions + " with other names than the director has for it." + g.diff.String()
	case g.delivery == byNoneHere:
		return subject + " " + versions + ", but every VM has acknowledged a later one." + g.diff.String()
	}
	return subject + " " + versions + ", but acknowledged a later one." + g.diff.String()
}

func (g *fileGroup) impact() string {
	switch {
	case g.fault == fileMissing, g.fault == fileDamaged:
		return "bosh-dns there serves what it last read, and no instance's name at all once it restarts."
	case g.severity == Critical:
		return "Lookups of these names there fail, or give a wrong address."
	}
	return "No name in use is missing or wrong there yet."
}

func (g *fileGroup) next(seenJustNow bool) string {
	switch g.delivery {
	case bySyncDNS:
		return "Run `bosh-dns-repair verify --probe` to see why sync-dns does not reach them."
	case byDirector:
		return "Run `bosh-dns-repair repair --vms --ssh USER@DIRECTOR` from a jumpbox."
	case byNoneHere:
		return "The file names no VM of this director. Run `bosh-dns-repair check --vms` to ask the VMs themselves."
	case byResend:
		if g.fault == fileOld && !seenJustNow {
			return runRepair.Text + " If the files were fetched before the last publish, fetch them again first."
		}
	case byPublish:
	}
	return runRepair.Text
}
