package vmcheck_test

import (
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
)

func TestAFileThatADeployExcusesIsNotOK(t *testing.T) {
	s := lookedAt(2)
	s.Held[0].Holders = s.Held[0].Holders[:1]
	s.Held = append(s.Held, dnsblob.Held{Holders: []string{"shop/web/1"}, Version: 3, Zone: &dnsblob.Zone{Version: 3}})
	if behind := dnsblob.Audit(s).VMs[1]; behind.Status != vmcheck.Fault {
		t.Errorf("with no deploy it is %s", behind.Status)
	}
	deploying(s)
	vms := dnsblob.Audit(s).VMs
	if vms[0].Status != vmcheck.OK || vms[1].Status != vmcheck.Skipped || vms[1].Reason != vmcheck.Deploying {
		t.Errorf("during a deploy they are %+v", vms)
	}
}
