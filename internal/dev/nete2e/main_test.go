//go:build testnet

package nete2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testnet"
)

var binary string

func TestMain(m *testing.M) {
	// Most of the time goes on queries that get no reply.
	_ = flag.Set("test.parallel", "5")
	flag.Parse()
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	folder, err := os.MkdirTemp("", "nete2e-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(folder)
	binary = filepath.Join(folder, "bosh-dns-repair")
	build := exec.Command("make", "-s", "-C", "../../..", "build", "BINARY="+binary, "VERSION=0.0.0-test")
	if output, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%v: %s", err, output)
		return 1
	}
	fmt.Println("The real bosh-dns is used:", testnet.RealBoshDNS())
	return m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t testing.TB, specs ...testnet.Spec) *testnet.Network {
	t.Helper()
	n, err := testnet.Start(specs...)
	must(t, err)
	t.Cleanup(n.Close)
	return n
}

type finding struct {
	Check, Severity, Cause, Hop string
	Instances, Commands         []string
	Summary, Why, Impact, Next  string
}

// output is a run's JSON.
type output struct {
	ExitCode     int `json:"exit_code"`
	Findings     []finding
	Skipped      []struct{ Check, Reason string }
	Notes        []string
	VMs          []struct{ Instance, Status, Reason string }
	Actions      []struct{ Action, Instance, Status string }
	Verification struct{ Verdict string }
	Text         string `json:"-"`
}

// place is a VM, or the whole network as seen from a jumpbox.
type place interface {
	Command(program string, arguments ...string) *exec.Cmd
}

func run(t testing.TB, from place, words string) (out output) {
	t.Helper()
	text, _ := from.Command(binary, strings.Fields("--json "+words)...).Output() // the exit code is in it
	if err := json.Unmarshal(text, &out); err != nil {
		t.Fatalf("%s: %v: %s", words, err, text)
	}
	out.Text = string(text)
	return out
}

// String lists the findings, a line each.
func (o output) String() (text string) {
	for _, f := range o.Findings {
		text += fmt.Sprintln(f.Check, f.Severity, f.Hop, f.Cause, f.Instances, f.Summary, f.Why, f.Impact, f.Next)
	}
	return fmt.Sprintln(text, "exit", o.ExitCode, o.Skipped, o.Notes)
}

func (o output) says(t testing.TB, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(o.String(), part) {
			t.Errorf("%q is not in:\n%s", part, o)
		}
	}
}

// blames lists, once each, the VM and the hop of every finding that has a hop.
func (o output) blames() (blamed []string) {
	for _, f := range o.Findings {
		for _, instance := range f.Instances {
			if f.Hop != "" {
				blamed = append(blamed, instance+" "+f.Hop)
			}
		}
	}
	slices.Sort(blamed)
	return slices.Compact(blamed)
}
