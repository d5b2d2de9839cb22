package check

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// published has versions 6 and 7, from two hours and one hour ago.
func published(vms ...dnsblob.VM) *dnsblob.Snapshot {
	s := &dnsblob.Snapshot{TakenAt: noon, Instances: []dnsblob.Instance{{VMs: vms}}}
	s.Director = dnsblob.Director{Engine: dnsblob.Postgres, Schema: dnsblob.SchemaV269, Version: "270.7.0"}
	for id := int64(6); id <= 7; id++ {
		at := noon.Add(time.Duration(id-8) * time.Hour)
		s.Blobs = append(s.Blobs, dnsblob.Blob{BlobRow: dnsblob.BlobRow{ID: id, BlobID: &id, Version: &id, CreatedAt: &at}})
	}
	return s
}

func TestALagRunsFromTheFirstVersionThatAVMMissed(t *testing.T) {
	for name, c := range map[string]struct {
		vm   dnsblob.VM
		want time.Duration
	}{
		"up to date":        {dnsblob.VM{AckID: 1, Acked: 7}, 0},
		"ahead":             {dnsblob.VM{AckID: 1, Acked: 900}, 0},
		"one behind":        {dnsblob.VM{AckID: 1, Acked: 6}, time.Hour},
		"two behind":        {dnsblob.VM{AckID: 1, Acked: 2}, 2 * time.Hour},
		"new":               {dnsblob.VM{CreatedAt: noon.Add(-time.Minute)}, time.Minute},
		"new, with no date": {dnsblob.VM{}, time.Hour},
	} {
		c.vm.Active = true
		if got := figuresOf(published(c.vm)).OldestLag; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestEachCertificateFileHasItsEarliestDate(t *testing.T) {
	day := func(n int) time.Time { return noon.AddDate(0, 0, n) }
	got := earliestOfEach([]dnsblob.Certificate{
		{File: "a", Expires: day(9)}, {File: "b", Expires: day(5)}, {File: "a", Expires: day(7)}, {File: "b", Expires: day(8)},
	})
	if want := []dnsblob.Certificate{{File: "b", Expires: day(5)}, {File: "a", Expires: day(7)}}; fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v", got)
	}
}

// A file's name is TARGET,UUID,HOUR,STATE.
func loadByName(path string) (*dnsblob.Snapshot, Origin, error) {
	parts := strings.Split(path, ",")
	hour, _ := time.ParseDuration(parts[2] + "h")
	origin := Origin{Target: parts[0], FinishedAt: noon.Add(hour)}
	s := published()
	s.Director.Name, s.Director.UUID = "bosh", parts[1]
	switch parts[3] {
	case "down":
		return nil, origin, errors.New("down")
	case "broken":
		s.Blobs = append(s.Blobs, dnsblob.Blob{BlobRow: dnsblob.BlobRow{ID: 3}})
	case "partial":
		s.VMs = &vmfacts.Look{WithoutDatabase: true}
	}
	return s, origin, nil
}

func TestEachDirectorCountsOnceAndHasALabelOfItsOwn(t *testing.T) {
	for files, want := range map[string]string{
		"a,1,2,well a,1,1,broken":           "a=a,1,2,well",
		"a,1,1,well b,1,2,broken":           "b=b,1,2,broken",
		"a,1,1,broken a,1,1,well":           "a=a,1,1,broken",
		"a,1,1,broken a,1,2,partial":        "a=a,1,1,broken",
		"a,1,1,well a,,2,down":              "a (a,,2,down)=a,,2,down a (1)=a,1,1,well",
		"a,,1,down a,1,2,well":              "a (a,,1,down)=a,,1,down a (1)=a,1,2,well", // it may be another director
		"a,1,1,well b,,1,down":              "b=b,,1,down a=a,1,1,well",
		",1,1,well ,2,1,well":               "bosh (1)=,1,1,well bosh (2)=,2,1,well",
		"a,,0,down a,1,1,well a,2,2,broken": "a (a,,0,down)=a,,0,down a (2)=a,2,2,broken a (1)=a,1,1,well",
	} {
		var got []string
		for _, result := range JudgeFiles(strings.Fields(files), loadByName, Options{FailOn: dnsblob.Warning}) {
			got = append(got, result.Label+"="+result.File)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", files, got, want)
		}
	}
}
