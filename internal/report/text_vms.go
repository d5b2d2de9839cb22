package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const mostVMRows = 20

// vmRow is what like VMs of one instance group have in common.
type vmRow struct {
	group            string
	status           vmcheck.Status
	records, problem string
}

// vms prints each look once: a table of the VMs that are not healthy, and a line for the rest.
func (t *Text) vms(d *Document) {
	if d.look == nil || d.look == t.shownLook {
		return
	}
	t.shownLook = d.look
	rows, tones := vmTable(d.VMs)
	if len(rows) > 0 {
		t.gap()
		t.table([]string{"Instance", "Status", "Records", "Problem"}, rows[:min(len(rows), mostVMRows)], tones...)
	}
	if more := len(rows) - mostVMRows; more > 0 {
		t.line(fmt.Sprintf("and %d more rows; --json lists every VM", more))
	}
	if rest := d.healthyRest(d.hasWarning()); rest != "" {
		t.gap()
		t.paragraph("", rest)
	}
}

func vmTable(vms []vmcheck.Verdict) (rows [][]string, tones []tone) {
	var order []vmRow
	instances := map[vmRow][]string{}
	for _, vm := range vms {
		if vm.Status == vmcheck.OK {
			continue
		}
		deployment, group, id := vmfacts.Split(vm.Instance)
		row := vmRow{
			group:   deployment + "/" + group,
			status:  vm.Status,
			records: recordsCell(vm),
			problem: cmp.Or(string(vm.Reason), strings.Join(vm.Checks, ", ")),
		}
		if instances[row] == nil {
			order = append(order, row)
		}
		instances[row] = append(instances[row], id)
	}
	for _, row := range order {
		// The findings have the whole id.
		name := fmt.Sprintf("%s/%.8s", row.group, instances[row][0])
		if n := len(instances[row]); n > 1 {
			name = fmt.Sprintf("%s (%d VMs)", row.group, n)
		}
		rows = append(rows, []string{name, string(row.status), row.records, row.problem})
		tones = append(tones, toneOf(row.status, vmcheck.OK, vmcheck.Unreachable, vmcheck.Fault))
	}
	return rows, tones
}

func recordsCell(vm vmcheck.Verdict) string {
	if vm.RecordsVersion == nil {
		return string(vm.Records)
	}
	return strconv.FormatInt(*vm.RecordsVersion, 10)
}

func (d *Document) hasWarning() bool {
	return slices.ContainsFunc(d.Findings, func(f dnsblob.Finding) bool { return f.Severity.AtLeast(dnsblob.Warning) })
}

// healthyRest calls no VM healthy beside a warning, which may be about the same name.
func (v VMsAsked) healthyRest(besideWarning bool) string {
	var sentences []string
	if healthy := v.count(vmcheck.OK); healthy > 0 {
		subject := words.Count(healthy, "VM")
		switch {
		case v.look.Local:
			subject = "this VM"
		case healthy < len(v.VMs):
			subject = words.Count(healthy, "other VM")
		}
		phrase := subject + words.Pick(healthy, " is", " are") + " healthy" + v.healthyVersions()
		if besideWarning {
			phrase = "no fault was found on " + subject + v.healthyVersions()
		}
		if names := v.look.Names; len(names) > 0 && v.namesResolve() {
			phrase += ", and " + words.List(names) + words.Pick(len(names), " resolves", " resolve") + " there"
		}
		sentences = append(sentences, sentence(phrase))
	}
	if out := v.look.LeftOut; out > 0 {
		sentences = append(sentences,
			words.Count(out, "VM")+words.Pick(out, " was", " were")+" left out by --deployment or --instance.")
	}
	return strings.Join(sentences, " ")
}

func (v VMsAsked) healthyVersions() string {
	var versions []int64
	for _, vm := range v.VMs {
		if vm.Status == vmcheck.OK && vm.RecordsVersion != nil {
			versions = append(versions, *vm.RecordsVersion)
		}
	}
	if len(versions) == 0 {
		return ""
	}
	slices.Sort(versions)
	return ", at " + words.Numbered("version", slices.Compact(versions))
}

// namesResolve goes by the lookups themselves, so that the line never claims more than was seen.
func (v VMsAsked) namesResolve() bool {
	return !slices.ContainsFunc(v.VMs, func(vm vmcheck.Verdict) bool {
		return vm.Status == vmcheck.OK && vm.Resolved < len(v.look.Names)
	})
}
