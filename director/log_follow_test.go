package director

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

func appendLog(t *testing.T, vm *VM, text string) {
	t.Helper()
	file := must(os.OpenFile(vm.root.Path(stdoutLog), os.O_APPEND|os.O_WRONLY, 0))
	_, err := file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
}

func TestFollowerSeesEachNewEventOnce(t *testing.T) {
	vm := newVM(t, "")
	path := put(t, vm.root, stdoutLog, logged(0, oneCrash+started+passBegun))
	follower := vm.FollowLog()
	expect := func(step string, want ...dnsblob.LogEvent) {
		t.Helper()
		if got, _ := follower.Poll(); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", step, got, want)
		}
	}
	appendLog(t, vm, logged(0, passEnded))
	expect("a tick that began before the watch")

	// Cut here, the line would read as a blank version.
	head, rest, _ := strings.Cut(logged(0, goodPass), "version is ")
	appendLog(t, vm, head+"version is ")
	expect("half a line")
	appendLog(t, vm, rest)
	expect("the other half", dnsblob.LogTick)
	expect("nothing new")

	appendLog(t, vm, logged(0, stopped+oneCrash+started+blankBegun))
	expect("a restart and a crash", dnsblob.LogStop, dnsblob.LogStart, dnsblob.LogCrash, dnsblob.LogStart)
	put(t, vm.root, stdoutLog, logged(0, passEnded))
	expect("truncated in place in mid-tick", dnsblob.LogBlankTick)

	if err := os.Rename(path, path+".1"); err != nil {
		t.Fatal(err)
	}
	expect("moved away")
	put(t, vm.root, stdoutLog, logged(0, emptyPass+goodPass))
	expect("replaced by a longer file", dnsblob.LogEmptyTick, dnsblob.LogTick)
}

func TestFollowerReportsAgentTroubles(t *testing.T) {
	vm := newVM(t, "")
	put(t, vm.root, stdoutLog, "")
	follower := vm.FollowLog()
	appendLog(t, vm, logged(0, `INFO agent_broadcaster: sync_dns: sending to 5 agents ["a", "b", "c", "d", "e"]
ERROR agent_broadcaster: sync_dns[a]: received unexpected response {"exception"=>{"message"=>"saving DNS records: disk full"}}
ERROR agent_broadcaster: sync_dns[b]: received unexpected response {"exception" => {"message" => "Get https://b.test/x?st=c2lnbmVk&e=1"}}
ERROR agent_broadcaster: sync_dns[c]: received unexpected response {"value"=>"`+dbPassword+`"}
WARN agent_broadcaster: sync_dns: no response received for 2 agent(s): [d, e]
INFO agent_broadcaster: sync_dns: attempted 5 agents in 10001ms (0 successful, 3 failed, 2 unresponsive)
`))
	_, got := follower.Poll()
	if diff := cmp.Diff([]Trouble{
		{"a", "The agent failed: saving DNS records: disk full"},
		{"b", "The agent failed: Get https://b.test/x?st=<redacted>&e=1"},
		{"c", `The agent failed: {"value"=>"<redacted>"}`},
		{"d", "The agent did not answer sync-dns."},
		{"e", "The agent did not answer sync-dns."},
	}, got); diff != "" {
		t.Error(diff)
	}
	if _, again := follower.Poll(); again != nil {
		t.Errorf("reported again: %v", again)
	}
}

func TestShowsTicks(t *testing.T) {
	for level, want := range map[string]bool{"debug": true, "INFO": true, "warn": false, "error": false,
		"fatal": false} {
		vm := newVM(t, "logging: {level: "+level+"}")
		none := vm.FollowLog()
		if events, _ := none.Poll(); none != nil || none.ShowsTicks() || events != nil {
			t.Errorf("%s: following no log gave %v", level, none)
		}
		put(t, vm.root, stdoutLog, "")
		if got := vm.FollowLog().ShowsTicks(); got != want {
			t.Errorf("%s: got %v", level, got)
		}
	}
}
