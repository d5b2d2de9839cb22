package vmcheck_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// believing has a word for each VM, with a letter for each peer: running, failing, unknown, or - for unchecked.
func believing(beliefs, reason string) *dnsblob.Snapshot {
	rows := strings.Fields(beliefs)
	s := lookedAt(len(rows))
	file := s.Held[0].Zone
	for i := range rows[0] {
		entry := file.Entries[0]
		entry.UUID, entry.IP = fmt.Sprint(i), fmt.Sprint("127.0.2.", i)
		file.Entries = append(file.Entries, entry)
	}
	for i, row := range rows {
		peers := &vmfacts.Peers{Reasons: map[string]string{}}
		for j, state := range row {
			address := fmt.Sprint("127.0.2.", j)
			if list := map[rune]*[]string{'r': &peers.Running, 'f': &peers.Failing, 'u': &peers.Unknown}[state]; list != nil {
				*list = append(*list, address)
				peers.Reasons[address] = reason
			}
		}
		s.VMs.VMs[i].BoshDNS.Health = true
		s.VMs.VMs[i].BoshDNS.Peers = peers
	}
	return s
}

func TestTheSmallerSideIsBlamedForUnknownHealth(t *testing.T) {
	for beliefs, want := range map[string]string{
		"rrf rrf rrf":                   "",
		"rru rru rrr":                   "not-checkable [shop/web/2]", // its port is closed
		"rru rru uur":                   "not-checkable [shop/web/2]", // it has another CA
		"rrr rrr uuu":                   "cannot-check [shop/web/2]",
		"ru ur":                         "[shop/web/0 shop/web/1]",
		"ru ru":                         "not-checkable [shop/web/1]",
		"rr uu":                         "cannot-check [shop/web/1]",
		"u":                             "not-checkable [shop/web/0]",
		"rrruu rrruu rrruu uuurr uuurr": "[shop/web/3 shop/web/4]",
	} {
		got := found(t, believing(beliefs, "x509: no"), "vm-health")
		expectOne(t, beliefs, got, want)
		if want != "" {
			expectOne(t, beliefs, got, "bosh-dns logged: x509: no.")
		}
	}
}

func TestAPeerThatIsAwayIsNobodysFault(t *testing.T) {
	for name, away := range map[string]func(*dnsblob.Snapshot){
		"down":     func(s *dnsblob.Snapshot) { s.VMs.VMs[1].Unseen = &vmfacts.Unseen{Cause: vmfacts.SilentAgent} },
		"stopped":  func(s *dnsblob.Snapshot) { s.VMs.VMs[1].BoshDNS.Monit.AllStopped = true },
		"no jobs":  func(s *dnsblob.Snapshot) { s.VMs.VMs[1].NoJobs = true },
		"deleted":  func(s *dnsblob.Snapshot) { s.Held[0].Zone.Entries = s.Held[0].Zone.Entries[:4] },
		"deployed": deploying,
	} {
		s := believing("ru -u", "EOF")
		expectOne(t, name, found(t, s, "vm-health"), "warning")
		away(s)
		expectOne(t, name, found(t, s, "vm-health"), "")
	}
}

func TestAPeerThatWasNotAskedRunsOnlyIfItReplied(t *testing.T) {
	for reason, want := range map[string]string{
		"dial tcp 127.0.2.1:8853: i/o timeout": "info  peer-silent", "": "info  peer-silent",
		"remote error: tls: bad certificate": "warning  cannot-check",
	} {
		expectOne(t, reason, found(t, believing("ru", reason), "vm-health"), want)
	}
}

func TestBeliefsExplainAnswersThatDiffer(t *testing.T) {
	s := believing("rf rr", "")
	const name = "q-s0.web.net.shop.bosh"
	ask(s, lookup(name, "bosh-dns=127.0.2.0"), lookup(name, "bosh-dns=127.0.2.0+127.0.2.1"))
	got := found(t, s, "vm-health")
	expectOne(t, "the VM", got, "info  answers-differ [shop/web/0]")
	expectOne(t, "the peer", got, "shop/web/1 (127.0.2.1) as failing")
}
