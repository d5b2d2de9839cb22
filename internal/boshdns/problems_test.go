package boshdns

import (
	"fmt"
	"strings"
	"testing"
)

func TestProblemsExplainEachAliasThatIsNotAnswered(t *testing.T) {
	config := jobs(t, `{
		"good.test": ["*.db.net.shop.bosh", "*.gone.net.shop.bosh"], "_.u.test": ["_.master.net.shop.bosh"],
		"bad.test": ["*.db.net.shop.bosh", "*.db.shop.bosh"], "chain.test": ["link.test"],
		"cname.test": ["example.com"],
		"gone.test": ["*.gone.net.shop.bosh"], "none.test": [], "taken.test": ["192.0.2.8"],
		"x.lab.good.test": ["192.0.2.7"]
	}`, `{"Good.test": ["192.0.2.9"], "_.u.test": ["_.master.net.shop.bosh"]}`)
	config.Handlers = []Handler{{Domain: "lab.good.test"}}
	problems := shop(
		LinkAlias{Name: "link.test", GroupID: "1"},
		LinkAlias{Name: "taken.test", GroupID: "1"},
		LinkAlias{Name: "idle.test", GroupID: "9"},
		LinkAlias{Name: "_.idle.test", GroupID: "9", Placeholder: "uuid"},
	).Server(config).Problems()
	wants := []struct {
		kind         ProblemKind
		alias, cause string
	}{
		{Malformed, "bad.test", "its target q-s0.db.shop.bosh is malformed"},
		{Chained, "chain.test", "points at the alias link.test"},
		{Outside, "cname.test", "points at example.com"},
		{NoInstance, "gone.test", "q-s0.gone.net.shop.bosh, which no record matches"},
		{NoInstance, "none.test", "has no target"},
		{Hidden, "taken.test", "The link alias taken.test is hidden by the alias of the same name in job1"},
		{Hidden, "x.lab.good.test", "hidden by the handler for lab.good.test"},
		{Hidden, "good.test", "in job2 is hidden by the alias of the same name in job1"},
		{NoInstance, "idle.test", "q-s0.q-g9.bosh"},
		{NoInstance, "_.idle.test", "has no instance"},
	}
	if len(problems) != len(wants) {
		t.Fatalf("got %+v", problems)
	}
	for i, want := range wants {
		if got := problems[i]; got.Kind != want.kind || got.Alias != want.alias ||
			!strings.Contains(got.Why, want.cause) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestAliasesThatAllPointAtEachOtherAreALoop(t *testing.T) {
	tangle := AliasFile{Source: "job", Targets: map[string][]string{}}
	for i := range 900 {
		name := fmt.Sprint("l", i/30)
		tangle.Targets[name] = append(tangle.Targets[name], fmt.Sprint("l", i%30))
	}
	server := shop().Server(Config{AliasFiles: []AliasFile{tangle}})
	if problems := server.Problems(); len(problems) != 1 || problems[0].Kind != Loop {
		t.Errorf("got %+v", problems)
	}
	expect(t, server, map[string]string{"l0": "NXDOMAIN"})
	diamond := jobs(t, `{"a": ["b", "c"], "b": ["d"], "c": ["d"], "d": ["192.0.2.9"], "_.e": ["_.e"]}`)
	if loop := shop().Server(diamond).Loop(); loop != nil {
		t.Errorf("got %+v", loop)
	}
}

func TestGroupsOfTheSameDeploymentComeFirst(t *testing.T) {
	other := record("d", "api", "3", "0", "192.0.2.4")
	other.Deployment = "bank"
	index := NewIndex([]*Record{other, record("a", "web", "1", "0", "192.0.2.1")}, nil)
	if got := fmt.Sprint(index.Groups("q-s0.wep.net.shop.bosh")); got != "[web.net.shop api.net.bank]" {
		t.Error(got)
	}
}

func TestFilesThatKeepBoshDNSFromStartingAreRefused(t *testing.T) {
	for _, text := range []string{``, `[]`, `{"": ["a"]}`, `{"a": "b"}`, `{"a": [{"group_id": "1"}]}`} {
		if _, err := ParseAliasFile("job", []byte(text)); err == nil {
			t.Errorf("took the aliases %s", text)
		}
	}
	for source, usable := range map[string]bool{
		`"type": "http"`: false, `"type": "dns"`: false, `"type": "ldap"`: false,
		`"type": "deny", "response": "NO"`: false,
		`"type": "http", "url": "u"`:       true, `"type": "dns", "recursors": ["r"]`: true, `"type": "deny"`: true,
	} {
		if _, err := ParseHandlers([]byte(`[{"domain": "a", "source": {` + source + `}}]`)); (err == nil) != usable {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

// BenchmarkProblems gives each deployment of five VMs a link alias for each VM and a job alias.
func BenchmarkProblems(b *testing.B) {
	for _, vms := range []int{5000, 50000} {
		var records []*Record
		var links []LinkAlias
		file := AliasFile{Source: "job", Targets: map[string][]string{}}
		for i := range vms {
			one := record(fmt.Sprint("u", i), "db", fmt.Sprint(i/5), "0", "192.0.2.1")
			one.InstanceID = fmt.Sprint(i)
			one.Deployment = fmt.Sprint("d", i/5)
			records = append(records, one)
			if i%5 == 0 {
				links = append(links, LinkAlias{Name: "_." + one.Deployment, GroupID: one.GroupIDs[0],
					Placeholder: "uuid"})
				file.Targets[one.Deployment+".test"] = []string{"*.gone.net." + one.Deployment + ".bosh"}
			}
		}
		b.Run(fmt.Sprint(vms, "VMs"), func(b *testing.B) {
			for b.Loop() {
				problems := NewIndex(records, links).Server(Config{AliasFiles: []AliasFile{file}}).Problems()
				if len(problems) != vms/5 {
					b.Fatalf("got %d problems", len(problems))
				}
			}
		})
	}
}
