//go:build testnet

package testnet

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// askAt returns where to ask, and with what arguments of dig, to meet a hop first.
func askAt(vm *VM, hop Hop) (place, string) {
	if hop == HopContainer {
		return vm.App, hop.Name()
	}
	servers := map[Hop]string{
		HopResolved: "@" + StubAddress, HopBoshDNS: "@" + BoshDNSAddress,
		HopHandler: "@" + HandlerServer, HopUpstream: "@" + FirstUpstream,
	}
	return vm, servers[hop] + " " + hop.Name()
}

func TestEveryBreakShowsAtItsHopOnOneVM(t *testing.T) {
	for _, stemcell := range []Stemcell{Jammy, Noble} {
		t.Run(string(stemcell), func(t *testing.T) {
			t.Parallel()
			spec := Spec{Stemcell: stemcell, Containers: true}
			n := start(t, spec, spec)
			for _, hop := range n.VMs[0].Hops() {
				for _, kind := range hop.Kinds() {
					t.Run(fmt.Sprint(hop, "/", kind), func(t *testing.T) {
						must(t, n.Heal())
						must(t, n.VMs[0].Break(hop, kind, Always))
						wantBroken(t, n.VMs[0], hop, kind)
						want(t, dig(askAt(n.VMs[1], hop)), rightAnswer(n, hop))
					})
				}
			}
			must(t, n.Heal())
			wantHealthy(t, n.VMs[0])
		})
	}
}

func rightAnswer(n *Network, hop Hop) string {
	return map[string]string{
		AliasName: addressesOf(n.VMs...), OutsideName: OutsideAddress, HandlerName: HandlerAddress,
	}[hop.Name()]
}

func wantBroken(t *testing.T, vm *VM, hop Hop, kind Kind) {
	t.Helper()
	right := rightAnswer(vm.network, hop)
	where, arguments := askAt(vm, hop)
	behind := map[Hop]Hop{HopHosts: HopBoshDNS, HopSystem: HopBoshDNS, HopResolved: HopBoshDNS, HopContainer: HopSystem}
	if next, exists := behind[hop]; exists {
		want(t, dig(askAt(vm, next)), right)
	}
	switch kind {
	case Drop:
		want(t, dig(where, "+time=1 "+arguments), silence)
	case Refusal:
		want(t, dig(where, arguments), "REFUSED")
		want(t, dig(where, "+tcp "+arguments), "REFUSED")
	case Delay:
		began := time.Now()
		want(t, dig(where, "+time=10 "+arguments), right)
		want(t, time.Since(began) >= Lateness, true)
	case WrongAnswer:
		// A program gets it too, so the fault lies on its path.
		want(t, getent(where, hop.Name()), WrongAddress)
	}
}

func TestABreakInPartMeetsAboutItsShare(t *testing.T) {
	vm := start(t, Spec{Stemcell: Jammy}).VMs[0]
	must(t, vm.Break(HopUpstream, Refusal, 0.25))
	output, err := vm.Run("dig @" + FirstUpstream + strings.Repeat(" "+OutsideName, 400))
	must(t, err)
	refused := strings.Count(output, "status: REFUSED")
	want(t, refused+strings.Count(output, "status: NOERROR"), 400)
	if refused < 65 || refused > 135 {
		t.Errorf("%d of 400 were refused", refused)
	}
}

func TestALossyRecursorGivesNXDOMAINNowAndThen(t *testing.T) {
	vm := start(t, Spec{Stemcell: Jammy}).VMs[0]
	must(t, vm.Configure(func(s *Settings) {
		s.ExcludedRecursors = []string{SecondUpstream}
		s.Cache = false
	}))
	must(t, vm.Break(HopUpstream, Drop, 0.4))
	output, err := vm.Run("for _ in {1..30}; do dig +tries=1 +time=10 " + OutsideName + " | grep status & done; wait")
	must(t, err)
	want(t, strings.Contains(output, "NXDOMAIN"), true)
	want(t, strings.Contains(output, "NOERROR"), true)
	logs(t, vm, `ERROR - error recursing for `+OutsideName+`. to "`+FirstUpstream+`:53": read udp .* i/o timeout`)
}

func TestDrawsAreSeededAndReachEveryFault(t *testing.T) {
	n := &Network{VMs: []*VM{{Spec: Spec{Stemcell: Noble, Containers: true}}}}
	drawn := map[string]bool{}
	for seed := range uint64(2000) {
		fault := n.Draw(seed)
		want(t, n.Draw(seed), fault)
		drawn[fmt.Sprint(fault.Hop, fault.Kind, fault.Share == Always)] = true
	}
	want(t, len(drawn), 1+6*4*2)
	want(t, n.VMs[0].Break(HopHosts, Drop, Always) != nil, true)
}
