package vmcheck

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

var vmRecords = Check{
	ID: "vm-records",
	Finds: "A VM whose records.json is missing, damaged, older than the version that it acknowledged, or different " +
		"from the blob of that version. Needs `--vms` or `--records`.",
	Severity: "critical when a name is missing or wrong; else warning",
	Remedy: "`repair`, with the same flag, has sync-dns send the file again to just those VMs. " +
		"It publishes when a VM has the latest version with other names in it.",
	Traits: trait.Traits{About: trait.VM | trait.VMFile, RulesOutRecovery: true, Causes: []trait.Cause{
		{ID: string(fileMissing), Meaning: "There is no file"},
		{ID: string(fileDamaged), Meaning: "It cannot be read as records"},
		{ID: string(fileOld), Meaning: "It is older than the VM acknowledged"},
		{ID: string(fileNotArrived), Meaning: "A repair had it sent again, and it has not arrived"},
		{ID: string(fileBehind), Meaning: "Other VMs have a later version, with other names"},
		{ID: string(fileAltered), Meaning: "It has the latest version, with other names"},
	}},
	lacks:   lacksFiles,
	leftOut: filesNotCompared,
	onAll:   findFaultyFiles,
}

func lacksFiles(f *Fleet) string {
	anySeen := slices.ContainsFunc(f.files.held, func(held zone.Held) bool { return len(held.Holders) > 0 })
	switch {
	case !anySeen && f.look != nil:
		return "No VM's records.json could be read."
	case !anySeen:
		return trait.NoRecords
	case f.files.localDNSOff:
		return "Local DNS is off."
	}
	return ""
}

// filesNotCompared passes over the files that are at fault anyway.
func filesNotCompared(f *Fleet) string {
	for _, held := range f.files.held {
		passes := func(holder string) bool { return f.files.faultOf(held, holder) == "" }
		if reason := f.files.CannotCompare(held); reason != "" && slices.ContainsFunc(held.Holders, passes) {
			return reason
		}
	}
	return ""
}

// fileGroup is the files that one finding is about.
type fileGroup struct {
	fault    fileFault
	delivery delivery
	severity Severity

	instances []string
	versions  []int64
	details   []string
	diff      nameDiff
	// counted are the files whose names are in diff.
	counted map[*zone.Zone]bool
}

// awaitingFiles are the instances whose file a deploy may be about to send. Without the tables, nothing else tells a
// new VM's first file, or a publish under way, from a fault. Such a VM is skipped: it is not at fault, and not ok.
func (f *Fleet) awaitingFiles() map[string]bool {
	awaiting := map[string]bool{}
	if f.look == nil || f.files.director != nil {
		return awaiting
	}
	for _, file := range f.files.faulty() {
		deployment, _, _ := vmfacts.Split(file.holder)
		awaiting[file.holder] = f.isDeploying(deployment) && (file.fault == fileMissing || file.fault == fileBehind)
	}
	return awaiting
}

func findFaultyFiles(f *Fleet) (findings []Finding) {
	awaiting := f.awaitingFiles()
	var groups []*fileGroup
	for _, file := range f.files.faulty() {
		if awaiting[file.holder] {
			continue
		}
		diff := f.files.diffFromLatest(file.held.Zone)
		severity := warning
		if file.held.State != "" || diff.misleads {
			severity = critical
		}
		at := slices.IndexFunc(groups, func(g *fileGroup) bool {
			return g.fault == file.fault && g.delivery == file.delivery && g.severity == severity
		})
		if at < 0 {
			at = len(groups)
			groups = append(groups, &fileGroup{
				fault: file.fault, delivery: file.delivery, severity: severity, counted: map[*zone.Zone]bool{},
			})
		}
		groups[at].add(file, diff)
	}
	for _, group := range groups {
		findings = append(findings, Finding{
			Severity:  group.severity,
			Cause:     string(group.fault),
			Instances: group.instances,
			Summary:   group.summary(),
			Impact:    group.impact(),
			Next:      group.next(f.look != nil),
		})
	}
	return findings
}

func (g *fileGroup) add(file faultyFile, diff nameDiff) {
	g.instances = append(g.instances, file.holder)
	g.versions = append(g.versions, file.held.Version)
	g.details = append(g.details, cmp.Or(file.held.Detail, "it cannot be read"))
	if !g.counted[file.held.Zone] {
		g.counted[file.held.Zone] = true
		g.diff.lacking = sortedUnique(append(g.diff.lacking, diff.lacking...))
		g.diff.surplus = sortedUnique(append(g.diff.surplus, diff.surplus...))
	}
}

func (g *fileGroup) summary() string {
	n := len(sortedUnique(slices.Clone(g.instances)))
	subject := words.Count(n, "VM") + words.Pick(n, " has ", " have ")
	versions := words.Numbered("version", slices.Compact(slices.Sorted(slices.Values(g.versions))))
	var rest string
	switch g.fault {
	case fileMissing:
		return subject + "no records.json."
	case fileDamaged:
		return subject + "a damaged records.json: " + strings.Join(sortedUnique(g.details), "; ") + "."
	case fileBehind:
		rest = ", but other VMs have a later one."
	case fileNotArrived:
		rest = ". A repair had the latest sent again, and it has not arrived."
	case fileAltered:
		rest = " with other names than the director has for it."
		if g.delivery == tablesNotRead {
			rest = " with other names than other VMs have in it."
		}
	case fileOld:
		rest = ", but acknowledged a later one."
		if g.delivery == holderNotKnown {
			rest = ", but every VM has acknowledged a later one."
		}
	}
	return subject + versions + rest + g.diff.String()
}

func (g *fileGroup) impact() string {
	switch {
	case g.fault == fileMissing, g.fault == fileDamaged:
		return "bosh-dns there has old records or none. After a restart it will resolve no instance's name."
	case g.severity == critical:
		return "Lookups of these names there fail, or give a wrong address."
	case len(g.counted) == 1 && g.counted[nil]:
		return "Its names were not read, so lookups there may fail."
	}
	return "No name in use is missing or wrong there yet."
}

func (g *fileGroup) next(seenJustNow bool) advice.Advice {
	repair := advice.Run("bosh-dns-repair repair")
	switch g.delivery {
	case bySyncDNS:
		return advice.Say("Run ").Command("bosh-dns-repair verify --probe").Say(" to see why sync-dns does not reach them.")
	case tablesNotRead:
		return advice.Say("Run ").Command("bosh-dns-repair repair --vms --ssh USER@DIRECTOR").Say(" from a jumpbox.")
	case holderNotKnown:
		return advice.Say("The file names no VM of this director. Run ").Command("bosh-dns-repair check --vms").
			Say(" to check the VMs themselves.")
	case byResend:
		if g.fault == fileOld && !seenJustNow {
			return repair.Say(" If the files were fetched before the last publish, fetch them again first.")
		}
	case byPublish:
	}
	return repair
}
