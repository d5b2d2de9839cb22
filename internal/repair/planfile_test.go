package repair

import (
	"encoding/json"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testkit"
)

const planV1 = "testdata/plan-v1.json"

func TestAPlanOfFormat1OpensWhole(t *testing.T) {
	for _, path := range []string{planV1, "testdata/plan-v1-vms.json"} {
		saved, err := LoadPlan(path)
		if err != nil {
			t.Fatal(err)
		}
		testkit.OpensWhole(t, testkit.Sample(t, path), saved)
	}
}

func TestADamagedPlanIsExplained(t *testing.T) {
	testkit.RejectsDamage(t, testkit.Sample(t, planV1), func(text []byte) error {
		_, err := LoadPlan(testkit.Save(t, "plan.json", text))
		return err
	})
}

func FuzzPlan(f *testing.F) {
	f.Add(testkit.Sample(f, planV1))
	f.Add([]byte(`{"kind":"bosh-dns-repair/plan","format_version":1,"director":{"uuid":"u"},"plan":{"steps":[],"changes":[` +
		`{"table":"local_dns_blobs","id":1,"before":{"id":1},"after":null}]}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		saved, err := LoadPlan(testkit.Save(t, "plan.json", text))
		if err != nil {
			return
		}
		for _, change := range saved.Plan.Blobs {
			if before, after := change.Before, change.After; before == nil || after == nil && before.Complete() ||
				after != nil && (after.ID != change.ID || after.Complete() != before.Complete()) {
				t.Fatalf("accepted a change that the tool never makes: %+v", change)
			}
		}
		if again, err := json.Marshal(saved); err == nil {
			if _, err := LoadPlan(testkit.Save(t, "plan.json", again)); err != nil {
				t.Fatalf("an accepted plan does not survive being saved: %v", err)
			}
		}
	})
}
