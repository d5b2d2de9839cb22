package dnsblob

import (
	"strings"
	"testing"
)

func TestVMsThatARestoreForgot(t *testing.T) {
	run := func(uuid, ip, agent string) Entry {
		made := entry(uuid, ip)
		made.AgentID = agent
		return made
	}
	a, b, c := run("a", "127.1.0.1", "agent-a"), run("b", "127.1.0.2", "agent-b"), run("c", "127.1.0.3", "agent-c")
	for name, tc := range map[string]struct {
		edit edit
		want []string
	}{
		"scaled up since": {holding(50, zoneOf(50, a, b, c)), []string{"127.1.0.3 (shop/web-1/c)"}},
		"recreated since": {holding(50, zoneOf(50, a, run("b", "127.1.0.9", "new"))),
			[]string{"127.1.0.9 (shop/web-1/b)"}},
		"nothing made since":   {holding(50, zoneOf(50, a, b)), nil},
		"made and deleted":     {all(holding(45, zoneOf(45, a, b, c)), holding(50, zoneOf(50, a, b))), nil},
		"stopped with --hard":  {all(bStopsHard, holding(50, zoneOf(50, a, b))), nil},
		"an old file, no loss": {holding(20, zoneOf(20, a, b, c)), nil},
	} {
		s := sound(tc.edit)
		expect(t, name, s.ForgottenVMs(), tc.want)
		noted := strings.Contains(strings.Join(Audit(s).Notes, " "), "has forgotten")
		expect(t, name+": noted", noted, tc.want != nil)
	}
}
