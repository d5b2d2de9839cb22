package report

func (t *Text) actions(d *Document) {
	if len(d.Actions) == 0 {
		return
	}
	var rows []statusRow
	for _, action := range d.Actions {
		rows = append(rows, statusRow{action.Kind, string(action.Status), toneOfAction(action.Status), action.Detail})
	}
	t.gap()
	t.statusTable("Action", "Status", "Detail", rows)
	if d.Command == "repair" && d.JournalID != "" && d.Plan.HasChanges() {
		t.gap()
		t.paragraph("", "To put the rows back: `bosh-dns-repair undo "+d.JournalID+"`")
	}
}

func (t *Text) verification(result *Verification) {
	if result == nil || len(result.Evidence) == 0 {
		return
	}
	var rows []statusRow
	for _, evidence := range result.Evidence {
		rows = append(rows, statusRow{string(evidence.Rule), string(evidence.Status), toneOfEvidence(evidence.Status), evidence.Detail})
	}
	t.gap()
	t.statusTable("Evidence", "Status", "Detail", rows)
	t.laggingVMs(result.Lagging)
	t.gap()
	t.line("Verdict: " + t.paint(toneOfVerdict(result.Verdict), string(result.Verdict)))
}

func (t *Text) laggingVMs(lagging []LaggingVM) {
	var reasons []string
	instances := map[string][]string{}
	for _, vm := range lagging {
		if instances[vm.Why] == nil {
			reasons = append(reasons, vm.Why)
		}
		instances[vm.Why] = append(instances[vm.Why], vm.Instance)
	}
	for _, why := range reasons[:min(len(reasons), mostLines)] {
		t.gap()
		t.paragraph("Lagging: ", why)
		t.bullets(groupInstances(instances[why]))
	}
	if len(reasons) > mostLines {
		t.line("More VMs lag for other reasons; --json lists them all.")
	}
}
