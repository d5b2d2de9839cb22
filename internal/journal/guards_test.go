package journal

import (
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

func TestAnotherDirectorsEntriesAreLeftOut(t *testing.T) {
	ours := dnsblob.Director{UUID: "ours", Name: "bosh"}
	all := Entries{{ID: "1", Director: dnsblob.Director{UUID: "theirs", Name: "bosh"}}, {ID: "2", Director: ours}}
	if own := all.Of(ours); len(own) != 1 || own[0].ID != "2" {
		t.Errorf("%d entries are taken for ours", len(own))
	}
}
