package report

import (
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func TestAPathIsOnePicture(t *testing.T) {
	var out strings.Builder
	text := Text{Page: Page{Out: &out}}
	lost := []vmfacts.Failure{{Status: vmfacts.NoReply, Count: 5}}
	text.path(trace.Path{Here: true, Steps: []trace.Step{
		{Probe: vmfacts.Probe{Hop: vmfacts.HopContainer, Container: "café (pid 4711)", Server: "192.0.2.10:53", Asked: 5, Failures: lost}, AtFault: true},
		{Probe: vmfacts.Probe{Hop: vmfacts.HopHosts, Server: "/etc/hosts", Asked: 1}},
		{Probe: vmfacts.Probe{Hop: vmfacts.HopSystem, Asked: 5, Answered: 5, Addresses: []string{"192.0.2.1"}}},
		{Probe: vmfacts.Probe{Hop: vmfacts.HopUpstream, Server: "192.0.2.53:53", NotAsked: "dig is missing"}},
	}})
	const want = `Path on this VM:
      program                               answers
FAULT +-> container caf\u00e9 (pid 4711) 192.0.2.10
      |                                         0/5  5 with no reply
      +-> /etc/hosts                            0/1  no entry
      +-> system                                5/5  192.0.2.1
      +-> upstream 192.0.2.53                     -  not tested: dig is missing
`
	if out.String() != want {
		t.Errorf("got\n%s", out.String())
	}
}
