package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// plan shows every change, however many: a repair writes what its preview showed.
func (t *Text) plan(plan dnsblob.Plan) {
	if len(plan.Blobs) > 0 {
		t.blobChanges(plan)
	}
	if len(plan.Records) > 0 {
		t.recordChanges(plan.Records)
	}
	if len(plan.Steps)+len(plan.OnVMs) > 0 {
		t.gap()
		t.line("Steps, which cannot be undone")
	}
	for i, step := range plan.Steps {
		t.paragraph(fmt.Sprintf("  %d. ", i+1), describeStep(step)+" "+step.Why)
		if step.By == dnsblob.ByOperator {
			t.line("     Run this yourself, on the director VM:")
			t.line("       " + step.Command)
		}
	}
	t.stepsOnVMs(plan)
	if len(plan.NamesAtRisk) > 0 {
		t.gap()
		t.line("These names will be removed, or will get another address")
		t.namesAtRisk(plan)
	}
	if notSeen := plan.Loss.NotSeen; len(notSeen) > 0 {
		t.gap()
		t.paragraph("Warning: ", "The records.json of "+words.Count(len(notSeen), "running VM")+" was not read. The publish removes any name there that is not in the tables.")
		t.bullets(groupInstances(notSeen))
	} else if plan.NamesUnknown {
		t.gap()
		t.paragraph("Warning: ", "VMs have a version whose names are not known. "+
			"The publish removes any name that is not in the tables.")
	}
}

// stepsOnVMs names every VM, however many.
func (t *Text) stepsOnVMs(plan dnsblob.Plan) {
	const indent = "     "
	for i, step := range plan.OnVMs {
		t.paragraph(fmt.Sprintf("  %d. ", len(plan.Steps)+i+1), describeCure(step)+" "+step.Why)
		for _, instance := range step.Instances {
			t.paragraph(indent+"- ", instance)
		}
		t.paragraph(indent+"Runs: ", string(step.Action))
		t.paragraph(indent+"Cost: ", costOf(step.Action))
	}
	if estimate := wordRolloutTime(plan.OnVMs); estimate != "" {
		t.paragraph("  ", estimate)
	}
}

func (t *Text) namesAtRisk(plan dnsblob.Plan) {
	groups := map[string][]string{}
	for _, name := range plan.Loss.Names {
		heading := "Deployment " + name.Deployment
		if name.IP == "" {
			heading = "Link aliases"
		}
		groups[heading] = append(groups[heading], name.String())
	}
	for _, instance := range plan.Loss.NoRecord {
		deployment, _, _ := vmfacts.Split(instance)
		heading := "Deployment " + deployment
		groups[heading] = append(groups[heading], instance)
	}
	if len(groups) == 0 { // an older release stored only the text
		groups["In all"] = plan.NamesAtRisk
	}
	for _, heading := range slices.Sorted(maps.Keys(groups)) {
		t.paragraph("  ", heading+": "+words.Count(len(groups[heading]), "name"))
		for _, name := range groups[heading] {
			t.paragraph("    ", name)
		}
	}
}

func describeStep(step dnsblob.Step) string {
	switch step.Kind {
	case dnsblob.RaiseCounter:
		return fmt.Sprintf("Raise the version counter above %d.", step.Above)
	case dnsblob.Publish:
		return "Publish to every VM."
	case dnsblob.Resend:
		return "Have sync-dns send the records again, with no broadcast."
	case dnsblob.Restart:
		return "Restart sync-dns."
	}
	return "An unknown step: " + string(step.Kind) + "."
}

func (t *Text) blobChanges(plan dnsblob.Plan) {
	t.gap()
	t.line("Changes to " + dnsblob.BlobsTable)
	for _, change := range plan.Blobs {
		t.gap()
		t.table([]string{fmt.Sprint("Row ", change.ID), "blob_id", "version", "created_at"},
			[][]string{blobCells("before", change.Before), blobCells("after", change.After)})
		t.paragraph("", change.Why)
	}
	t.gap()
	t.paragraph("The director now sends  ", describeLatest(plan.LatestBefore))
	t.paragraph("It will send            ", describeLatest(plan.LatestAfter))
}

func blobCells(when string, row *dnsblob.BlobRow) []string {
	if row == nil {
		return []string{when, "(no row)", "", ""}
	}
	number := func(value *int64) string {
		if value == nil {
			return "NULL"
		}
		return strconv.FormatInt(*value, 10)
	}
	date := "NULL"
	if row.CreatedAt != nil {
		date = row.CreatedAt.UTC().Format("2006-01-02 15:04:05.999999")
	}
	return []string{when, number(row.BlobID), number(row.Version), date}
}

func describeLatest(row *dnsblob.BlobRow) string {
	if row == nil {
		return "nothing"
	}
	return row.String()
}

func (t *Text) recordChanges(changes dnsblob.Changes[dnsblob.RecordRow]) {
	orNull := func(text *string) string {
		if text == nil {
			return "NULL"
		}
		return *text
	}
	var rows [][]string
	for _, change := range changes {
		action, row := "delete", change.Before
		if row == nil {
			action, row = "restore", change.After
		}
		rows = append(rows, []string{strconv.FormatInt(change.ID, 10), action, row.IP,
			orNull(row.Deployment) + "/" + orNull(row.InstanceGroup) + " on " + orNull(row.Network)})
	}
	t.gap()
	t.line("Changes to " + dnsblob.RecordsTable)
	t.gap()
	t.table([]string{"Row", "Change", "Address", "Instance group"}, rows)
	t.paragraph("", words.Pick(len(changes), "",
		"For each: ")+changes[0].Why+" A tombstone is added, so that the director notices.")
}
