package journal

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testkit"
)

// formatV1 returns a repair and its undo, with the file of the repair.
func formatV1(t testing.TB) (entries Entries, path string) {
	entries, damaged := Journal{[]string{"testdata/v1"}}.Read()
	if len(entries) != 2 || len(damaged) > 0 {
		t.Fatalf("%d entries, and damage %v", len(entries), damaged)
	}
	return entries, "testdata/v1/" + entries[0].ID + ".json"
}

func TestAJournalOfFormat1OpensWhole(t *testing.T) {
	entries, _ := formatV1(t)
	for _, entry := range entries {
		testkit.OpensWhole(t, testkit.Sample(t, "testdata/v1/"+entry.ID+".json"), entry)
	}
	if entries.UndoOf(entries[0].ID) != entries[1] {
		t.Error("the undo is not linked to its repair")
	}
}

func TestAnEntryKeepsItsScopeEvenWhenSkimmed(t *testing.T) {
	book := Journal{[]string{"testdata/v1-vms"}}
	entries, damaged := book.Read()
	if len(entries) != 1 || len(damaged) > 0 {
		t.Fatalf("%d entries, and damage %v", len(entries), damaged)
	}
	testkit.OpensWhole(t, testkit.Sample(t, "testdata/v1-vms/"+entries[0].ID+".json"), entries[0])

	rewritten := Journal{[]string{t.TempDir()}}
	if err := rewritten.Save(entries[0]); err != nil {
		t.Fatal(err)
	}
	skimmed, _ := rewritten.Skim(func(*Entry) bool { return false })
	if got := strings.Join(skimmed[0].VMs.Flags(), " "); got != "--vms --deployment shop --instance web --name x.internal" {
		t.Errorf("its scope is %q", got)
	}
}

func TestADamagedEntryIsExplained(t *testing.T) {
	_, path := formatV1(t)
	testkit.RejectsDamage(t, testkit.Sample(t, path), func(text []byte) error {
		_, err := readEntry(testkit.Save(t, filepath.Base(path), text))
		return err
	})
}

func TestTheLaterRevisionWinsAcrossFoldersAndOtherFilesAreLeftAlone(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	entry := NewEntry(Repair, time.Now(), dnsblob.Director{UUID: "u"}, dnsblob.Plan{})
	for _, folder := range []string{first, second} {
		if err := (Journal{[]string{folder}}).Save(entry); err != nil {
			t.Fatal(err)
		}
		entry.State = Applied
	}
	if err := os.WriteFile(filepath.Join(first, "plan.json"), []byte("notes"), 0o600); err != nil {
		t.Fatal(err)
	}
	entries, damaged := Journal{[]string{first, second}}.Read()
	if len(entries) != 1 || entries[0].State != Applied || len(damaged) > 0 {
		t.Errorf("read %+v, with damage %v", entries, damaged)
	}
}

func FuzzEntry(f *testing.F) {
	entries, path := formatV1(f)
	f.Add(testkit.Sample(f, path))
	f.Add([]byte(`{"kind":"bosh-dns-repair/journal-entry","format_version":1,"state":"applied","id":"` + entries[0].ID + `"}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		entry, err := readEntry(testkit.Save(t, filepath.Base(path), text))
		if err != nil || entry.Undoes != "" {
			return
		}
		undo := entry.Plan.Inverse(&dnsblob.Snapshot{})
		for _, change := range undo.Blobs {
			if change.After == nil || change.Before == nil && change.After.Complete() {
				t.Fatalf("its undo would delete a row or invent a blob: %+v", change)
			}
		}
		for _, change := range undo.Records {
			if change.After == nil || change.After.InstanceID == nil {
				t.Fatalf("its undo would do other than restore a record: %+v", change)
			}
		}
	})
}

func TestASkimLeavesOutPlansOfEitherFormatAndCannotBeSaved(t *testing.T) {
	old, _ := formatV1(t)
	rewritten := Journal{[]string{t.TempDir()}}
	for _, entry := range old {
		if err := rewritten.Save(entry); err != nil {
			t.Fatal(err)
		}
	}
	for _, book := range []Journal{{[]string{"testdata/v1"}}, rewritten} {
		entries, damaged := book.Skim(func(entry *Entry) bool { return entry.Type == Undo })
		if len(entries) != 2 || len(damaged) > 0 {
			t.Fatalf("%d entries, and damage %v", len(entries), damaged)
		}
		skimmed, whole := entries[0], entries[1]
		if skimmed.Plan.HasWork() || skimmed.Verdict != old[0].Verdict || skimmed.Type != Repair || !whole.Plan.HasChanges() {
			t.Errorf("read %+v and %+v", skimmed, whole)
		}
		if rewritten.Save(skimmed) == nil {
			t.Error("a skimmed entry was saved over the rows that undo needs")
		}
	}

	if err := os.Truncate(filepath.Join(rewritten.Folders[0], old[0].ID+".json"), 1500); err != nil {
		t.Fatal(err)
	}
	if _, damaged := rewritten.Skim(func(*Entry) bool { return false }); len(damaged) != 1 {
		t.Errorf("an entry that is cut short after its head gave damage %v", damaged)
	}
}

func TestAnotherRunsSaveKeepsTheTurns(t *testing.T) {
	book := Journal{[]string{t.TempDir()}}
	plan := dnsblob.Plan{OnVMs: []cure.Step{{Cure: cure.Restart, Instances: []string{"shop/web/0"}}}}
	own := NewEntry(Repair, time.Now(), dnsblob.Director{}, plan)
	save := func(entry *Entry) Entries {
		if err := book.Save(entry); err != nil {
			t.Fatal(err)
		}
		all, damaged := book.Read()
		if len(all) != 1 {
			t.Fatal(damaged)
		}
		return all
	}
	asAnotherRunReadIt := save(own)[0]
	own.Turns = []Turn{{Instance: "shop/web/0", Cure: cure.Restart, Result: Ordered}}
	save(own)
	asAnotherRunReadIt.Verdict = "failed"
	if last := save(asAnotherRunReadIt)[0]; len(last.Turns) != 1 || last.Verdict != "failed" || len(last.Plan.OnVMs) != 1 {
		t.Errorf("got %+v", last)
	}
}
