package dnsblob

import "testing"

// heldBy gives that file to instances of shop.
func heldBy(file Held, uuids ...string) edit {
	return func(s *Snapshot) {
		held := file
		for _, uuid := range uuids {
			held.Holders = append(held.Holders, "shop/Web_1/"+uuid)
		}
		s.Held = append(s.Held, held)
	}
}

func fileOf(version int64, entries ...Entry) Held {
	return Held{Version: version, Zone: zoneOf(version, entries...)}
}

func TestAfterARestoreEveryRunningVMMustBeSeen(t *testing.T) {
	a, b := entry("a", "127.1.0.1"), entry("b", "127.1.0.2")
	ahead := fileOf(50, a, b)
	aIsAhead := heldBy(ahead, "a")
	onlyB := []string{"shop/Web_1/b"}
	for name, tc := range map[string]struct {
		edit    edit
		notSeen []string
	}{
		"both seen":              {heldBy(ahead, "a", "b"), nil},
		"b left out":             {aIsAhead, onlyB},
		"b named by bosh ssh":    {all(aIsAhead, heldBy(Held{Holders: []string{"Web_1/b"}, Version: 50, Zone: ahead.Zone})), nil},
		"only b's version":       {all(aIsAhead, heldBy(Held{Version: 50}, "b")), onlyB},
		"a file that names none": {all(aIsAhead, holding(50, ahead.Zone)), onlyB},
		"b has no file":          {all(aIsAhead, heldBy(Held{State: ContentMissing}, "b")), nil},
		"b's file is damaged":    {all(aIsAhead, heldBy(Held{State: ContentCorrupt}, "b")), nil},
		"b is not running":       {all(aIsAhead, bLosesVM), nil},
		"the counter is raised":  {all(aIsAhead, nextVersion(2000)), onlyB},
		"a version issued twice": {heldBy(fileOf(30, a), "a"), onlyB},
		// As the founding outage can leave it.
		"a cleanup deleted the latest blob": {all(only(good(10), failed(35)), heldBy(fileOf(30, a, b), "a")), nil},
		"a failed publish was the last":     {all(with(failed(35)), recordAdded, heldBy(fileOf(30, a, b), "a")), nil},
	} {
		plan := mustPlan(t, sound(tc.edit), Options{})
		expect(t, name+": publishes", plan.Has(Publish), true)
		expect(t, name, plan.Loss.NotSeen, tc.notSeen)
		expect(t, name+": needs consent", plan.RisksNames(), tc.notSeen != nil)
	}
}

func TestNamesThatOnlyAnOldFileStillHas(t *testing.T) {
	a, b := entry("a", "127.1.0.1"), entry("b", "127.1.0.2")
	oldOnA := heldBy(fileOf(20, a, b), "a")
	elsewhere := func(agent string) edit {
		other := entry("b", "127.2.0.2")
		other.Network, other.AgentID = "other", agent
		return heldBy(fileOf(20, a, other), "a")
	}
	nameOfB := []string{"b.web-1.default.shop.bosh (127.1.0.2)"}
	for name, tc := range map[string]struct {
		edit  edit
		steps string
		names []string
	}{
		"a plain resend":          {heldBy(fileOf(20, a), "a"), "resend>0", nil},
		"of a VM deleted since":   {heldBy(fileOf(20, a, b, entry("c", "127.1.0.3")), "a"), "resend>0", nil},
		"of an address gone":      {heldBy(fileOf(20, a, entry("b", "127.1.0.9")), "a"), "resend>0", nil},
		"of an earlier VM":        {elsewhere("earlier"), "resend>0", nil},
		"of this VM's network":    {elsewhere("agent-b"), "resend>0", []string{"b.web-1.other.shop.bosh (127.2.0.2)"}},
		"the blob lacks b":        {all(bLosesRecord, oldOnA), "resend>0", nameOfB},
		"and is unread":           {all(bLosesRecord, oldOnA, unread), "resend>0", nameOfB},
		"and a publish is owed":   {all(bLosesRecord, oldOnA, recordAdded), "publish>30", nameOfB},
		"and a was not seen":      {all(bLosesRecord, heldBy(fileOf(30, a), "b"), recordAdded), "publish>30", []string{"shop/Web_1/b"}},
		"and both were seen":      {all(bLosesRecord, heldBy(fileOf(30, a), "a", "b"), recordAdded), "publish>30", nil},
		"and a's names unknown":   {all(bLosesRecord, heldBy(Held{Version: 20}, "a")), "resend>0", []string{"shop/Web_1/b"}},
		"and a has no file":       {all(bLosesRecord, heldBy(Held{State: ContentMissing}, "a")), "resend>0", nil},
		"and a is not resent to":  {all(bLosesRecord, oldOnA, aLags, heldBy(Held{State: ContentMissing}, "b")), "resend>0", nil},
		"only a newer file shows": {all(unread, recordAdded, deploying, oldOnA, heldBy(fileOf(30, a), "b")), "resend>0", nameOfB},
	} {
		plan := mustPlan(t, sound(tc.edit), Options{})
		expect(t, name+": steps", stepsOf(plan), tc.steps)
		expect(t, name, plan.NamesAtRisk, tc.names)
		expect(t, name+": unknown", plan.NamesUnknown, false)
	}
}

func aLags(s *Snapshot) { s.Instances[0].VMs[0].Acked = 20 }

func TestARecordThatThePlanRemovesIsAtRiskAfterARestore(t *testing.T) {
	file := fileOf(50, entry("a", "127.1.0.1"), entry("b", "127.1.0.2"))
	plan := mustPlan(t, sound(bLosesVM, heldBy(file, "a")), Options{RemoveRecords: recordOfB()})
	expect(t, "names", plan.NamesAtRisk, []string{"b.web-1.default.shop.bosh (127.1.0.2)"})
}
