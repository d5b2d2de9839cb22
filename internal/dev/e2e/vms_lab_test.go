package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const (
	masterName    = "master.k8s.internal"
	masterAliases = `{"master.k8s.internal":["*.master.default.k8s.bosh"]}`
	k8sAliases    = "jobs/kubo-dns-aliases/dns/aliases.json"
)

// vmLab is a director with stand-in VMs: three of shop/web, and then one of k8s/master. All know masterName.
type vmLab struct {
	*lab
	fleet    *standin.Fleet
	machines []*standin.Machine
	// odd is the second of shop/web, on which tests plant their fault.
	odd *standin.Machine
	// oldRecords is the file from before k8s was deployed.
	oldRecords string
}

func withVMs(t *testing.T) *vmLab {
	t.Parallel()
	return newVMLab(t, postgres(t))
}

func newVMLab(t testing.TB, server *fix.Server) *vmLab {
	l := startFleet(t, newLab(t, server, fix.V283, fix.Healthy, standin.Options{}))
	l.flags = append(l.flags, "--borrow-login")
	l.deploy("k8s", "master")
	l.awaitTick() // a pass that began during that publish could still deliver, and so mend what a test plants
	return l
}

// startFleet gives each of the director's VMs a machine.
func startFleet(t testing.TB, director *lab) *vmLab {
	l := &vmLab{lab: director}
	fleet, err := l.StartVMs(t.TempDir())
	must(t, err)
	t.Cleanup(fleet.Close)
	l.fleet = fleet
	for _, vm := range l.VMs {
		l.adopt(fleet.Machine(vm.AgentID))
	}
	l.odd = l.machines[1]
	l.oldRecords = l.odd.Read(standin.VMRecords)
	return l
}

func (l *vmLab) adopt(machine *standin.Machine) {
	must(l.t, machine.Write(k8sAliases, masterAliases))
	machine.RestartDNS()
	l.machines = append(l.machines, machine)
}

// deploy adds a VM, and publishes its record.
func (l *vmLab) deploy(deployment, group string) *standin.Machine {
	vm, err := l.DB.AddVM(deployment, group, time.Hour)
	must(l.t, err)
	machine, err := l.StartVM(vm)
	must(l.t, err)
	must(l.t, l.DB.AddRecord(vm))
	must(l.t, l.Publish(nil))
	l.adopt(machine)
	return machine
}

// onlyLogin returns a shell that has a bosh login, and no way to the database.
func (l *vmLab) onlyLogin() shell {
	away := l.shell
	away.flags = l.login()
	return away
}

// on returns a shell on the machine itself.
func (l *vmLab) on(machine *standin.Machine) shell {
	there := l.with(machine.Environment()...)
	there.flags = []string{"--vcap-root", machine.Root}
	return there
}

func (l *vmLab) noUserIsLeft() {
	l.t.Helper()
	equal(l.t, "the users left on VMs", strings.Join(l.fleet.Users(), ", "), "")
}

func (l *vmLab) edit(machine *standin.Machine, file, old, replacement string) {
	l.t.Helper()
	text := machine.Read(file)
	contains(l.t, text, old)
	must(l.t, machine.Write(file, strings.ReplaceAll(text, old, replacement)))
}

var sshCommand = regexp.MustCompile("`(bosh -d [^`]* ssh [^`]*)`")

// obey runs the `bosh ssh` command in a piece of advice, on the machines that it names.
func (l *vmLab) obey(advice string) {
	l.t.Helper()
	match := sshCommand.FindStringSubmatch(advice)
	if match == nil {
		l.t.Fatalf("there is no bosh ssh command in %q", advice)
	}
	args, err := shellquote.Split(match[1])
	must(l.t, err)
	for _, machine := range l.machines {
		if strings.HasPrefix(machine.Name()+"/", args[2]+"/"+args[4]+"/") {
			if output, err := machine.Run(args[6]); err != nil {
				l.t.Fatalf("%s: %v: %s", args[6], err, output)
			}
		}
	}
}

type vmAnswer struct {
	Status    string
	Addresses []string
}

// vmOutput is the part of the JSON that is about VMs.
type vmOutput struct {
	VMs []struct {
		Instance, Status, Reason string
		RecordsVersion           int64 `json:"records_version"`
		Lookups                  []struct {
			Name    string
			BoshDNS vmAnswer `json:"bosh_dns"`
			System  vmAnswer
		}
	}
	LeftOut  int `json:"vms_left_out"`
	Findings []struct{ Check, Next, Cause, Hop string }
}

func (o output) fleet() (vms vmOutput) {
	o.t.Helper()
	must(o.t, json.Unmarshal([]byte(o.Stdout), &vms))
	return vms
}

// singlesOut demands that status of the machine, "ok" of the other three, and no finding about another VM.
func (o output) singlesOut(machine *standin.Machine, status string) output {
	o.t.Helper()
	vms := o.fleet().VMs
	equal(o.t, "the number of VMs asked", len(vms), 4)
	for _, vm := range vms {
		want := "ok"
		if vm.Instance == machine.Name() {
			want = status
		}
		equal(o.t, fmt.Sprintf("%s in\n%s", vm.Instance, o.Text), vm.Status, want)
	}
	for _, finding := range o.Findings {
		if !slices.Equal(finding.Instances, []string{machine.Name()}) {
			o.t.Fatalf("%s is about %v:\n%s", finding.Check, finding.Instances, o.Text)
		}
	}
	return o
}

// advice returns the next step of that check's first finding.
func (o output) advice(check string) string {
	o.t.Helper()
	for _, finding := range o.fleet().Findings {
		if finding.Check == check {
			return finding.Next
		}
	}
	o.t.Fatalf("%s found nothing:\n%s", check, o.Text)
	return ""
}
