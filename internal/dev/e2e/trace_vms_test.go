package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
)

const traceOnVMs = "trace " + masterName + " --vms"

// onVMs demands the lines of the stage vms, each as its status, its outcome, and its machines by their positions.
func (l *vmLab) onVMs(out output, want ...string) {
	l.t.Helper()
	var document struct {
		Trace struct {
			Stages []struct {
				Stage, Status, Outcome string
				Instances              []string
			}
		}
	}
	must(l.t, json.Unmarshal([]byte(out.Stdout), &document))
	var lines []string
	for _, stage := range document.Trace.Stages {
		var positions []int
		for i, machine := range l.machines {
			if slices.Contains(stage.Instances, machine.Name()) {
				positions = append(positions, i)
			}
		}
		if stage.Stage == "vms" {
			lines = append(lines, fmt.Sprintf("%s %s %v", stage.Status, stage.Outcome, positions))
		}
	}
	equal(l.t, "the VMs in\n"+out.Text, strings.Join(lines, "; "), strings.Join(want, "; "))
	l.noUserIsLeft()
}

func TestTraceTakesAliasesFromTheVMsAndNamesTheOneWithOldRecords(t *testing.T) {
	l := withVMs(t)
	out := l.run(0, traceOnVMs).takes("job-alias tables:ok blob:ok acknowledgements:ok records:ok vms:ok")
	l.onVMs(out.says("On 4 of 4 VMs, it gives "+out.Trace.Stages[0].Addresses[0]), "ok answered [0 1 2 3]")

	must(t, l.odd.Write(standin.VMRecords, l.oldRecords))
	l.odd.RestartDNS()
	for _, from := range []shell{l.shell, l.onlyLogin()} {
		out := from.run(10, traceOnVMs).lostAt("records").says("On " + l.odd.Name() + ", bosh-dns answers NXDOMAIN")
		contains(t, out.Next, "bosh-dns-repair repair")
		l.onVMs(out, "fault nxdomain [1]", "ok answered [0 2 3]")
	}
	l.onVMs(l.run(0, traceOnVMs+" -d k8s"), "ok answered [3]")
}

func TestTraceSkipsADeploymentThatLacksTheAlias(t *testing.T) {
	l := withVMs(t)
	for _, machine := range l.machines[:3] {
		must(t, machine.Write(k8sAliases, `{}`))
		machine.RestartDNS()
	}
	l.onVMs(l.run(0, traceOnVMs).says("no job in the deployment defines this alias"), "skipped  [0 1 2]", "ok answered [3]")
}

func TestTraceNamesTheVMsThatAnswerDifferently(t *testing.T) {
	l := withVMs(t)
	must(t, l.odd.Write(k8sAliases, `{"master.k8s.internal":["127.0.0.99"]}`))
	out := l.run(10, traceOnVMs).lostAt("vms").says("has not loaded them", "director's side is healthy")
	l.onVMs(out, "fault answered [1]", "ok answered [0 2 3]")

	l.obey(out.Next)
	out = l.run(0, traceOnVMs).says("On " + l.odd.Name() + ", it gives 127.0.0.99. There it is an alias of 127.0.0.99.")
	l.onVMs(out, "ok answered [0 2 3]", "ok answered [1]")

	for _, machine := range l.machines[:2] {
		must(t, machine.Write(k8sAliases, `{}`))
		machine.RestartDNS()
	}
	l.machines[2].BlockSSH()
	out = l.run(10, traceOnVMs).lostAt("vms").says("No job there defines it", "leave them out with -d")
	l.onVMs(out, "fault nxdomain [0 1]", "skipped  [2]", "ok answered [3]")
}
