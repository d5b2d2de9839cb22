package e2e

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
)

// onceAt runs action when the first ssh task with that command gets there. Like tasks of other groups wait for it.
func onceAt(command string, action func()) *func(string) {
	once := sync.OnceFunc(action)
	return new(func(reached string) {
		if reached == command {
			once()
		}
	})
}

// startAndHold returns once the command's first ssh task has made its user. That task alone is kept from ending.
func (l *vmLab) startAndHold(words string) (command *running, release func()) {
	reached := make(chan struct{})
	held, release := context.WithCancel(l.t.Context())
	var taken atomic.Bool
	l.fleet.AfterTask.Store(new(func(string) {
		if !taken.Swap(true) {
			close(reached)
			<-held.Done()
		}
	}))
	command = l.start(words)
	<-reached
	return command, release
}

func (l *vmLab) deleteOdd() {
	_, err := l.DB.Run("DELETE FROM vms WHERE agent_id = ?", l.odd.AgentID)
	if err != nil {
		l.t.Error(err)
	}
	l.odd.PowerOff()
}

func TestVMsThatCannotBeSeenHideNoOther(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		plant func(*vmLab)
		says  string
	}{
		"port 22 closed":     {func(l *vmLab) { l.odd.BlockSSH() }, "refused the connection"},
		"a changed host key": {func(l *vmLab) { must(l.t, l.odd.ChangeHostKey()) }, "host key is not the one"},
		"a refused login":    {func(l *vmLab) { l.odd.RefuseLogins.Store(true) }, "sshd refused"},
		"no sudo":            {func(l *vmLab) { l.odd.NoSudo.Store(true) }, "sudo: a password is required"},
		"a hung shell":       {func(l *vmLab) { l.odd.HangShell.Store(true) }, "the login hung"},
		"a damaged config": {
			func(l *vmLab) { must(l.t, l.odd.Write(standin.VMConfig, "{")) }, "bosh -d shop recreate web/",
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := withVMs(t)
			test.plant(l)
			l.run(10, checkVMs).finds("vm-unreachable:warning").says(test.says).singlesOut(l.odd, "unreachable")
			l.noUserIsLeft()
		})
	}
}

func TestVMsDeletedMeanwhile(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"before", "after"} {
		t.Run(when+" the setup", func(t *testing.T) {
			l := withVMs(t)
			hook := &l.fleet.BeforeTask
			if when == "after" {
				hook = &l.fleet.AfterTask
			}
			hook.Store(onceAt("setup", l.deleteOdd))
			// The setup runs while the tables are read, so they may or may not show the VM's record as stale yet.
			found := l.run(10, "check --vms -d shop").says("deleted or recreated")
			found.Findings = slices.DeleteFunc(found.Findings, func(f finding) bool {
				return f.Check == "stale-record" && f.Severity == "info" && slices.Equal(f.Instances, []string{l.odd.Name()})
			})
			found.finds("vm-unreachable:warning")
			var statuses []string
			for _, vm := range found.fleet().VMs {
				statuses = append(statuses, vm.Status+" "+vm.Reason)
			}
			equal(t, "the VMs", strings.Join(statuses, ","), "ok ,unreachable deleted,ok ")
		})
	}
}

func TestVMsBehindASilentAgentAreStillSeen(t *testing.T) {
	l := withVMs(t)
	l.SetUnresponsive(l.odd.AgentID, true)
	l.run(10, checkVMs).finds("vm-unreachable:warning").singlesOut(l.odd, "unreachable").
		says("the agent does not answer", "bosh -d shop cloud-check", "is queued to remove bosh_dnsr_")
	l.noUserIsLeft()
}

func TestVMsThatKeepOurUserAreNamed(t *testing.T) {
	l := withVMs(t)
	// Another group's clean-up may come before this one's setup.
	l.fleet.BeforeTask.Store(new(func(string) {
		if l.odd.Logins.Load() > 0 {
			l.SetUnresponsive(l.odd.AgentID, true)
		}
	}))
	found := l.run(10, "check --vms").finds("vm-unreachable:warning").singlesOut(l.odd, "ok")
	equal(t, "the users left", len(l.fleet.Users()), 1)
	found.says("the temporary user " + l.odd.Users()[0])
	l.obey(found.advice("vm-unreachable"))
	l.noUserIsLeft()
}

func TestVMsWithAnOldAgentAreCleanedUpAgain(t *testing.T) {
	l := withVMs(t)
	l.odd.BusyUsers.Store(2)
	l.run(0, "check --vms").finds("")
	l.noUserIsLeft()
}

func TestVMsOnWindowsAreSkipped(t *testing.T) {
	l := withVMs(t)
	master := l.machines[3]
	master.Windows.Store(true)
	l.run(0, checkVMs).finds("").singlesOut(master, "skipped")
}

func TestVMsAreCleanedUpAfterAnInterrupt(t *testing.T) {
	l := withVMs(t)
	check, release := l.startAndHold("check --vms -d shop")
	user := l.odd.Users()[0]
	must(t, check.Process.Signal(os.Interrupt))
	// This outlasts the grace after which a command that holds nothing is simply ended.
	time.Sleep(3 * time.Second)
	release()
	check.finish(130).says("Interrupted", "userdel -rf "+user)
	l.noUserIsLeft()
}

func TestVMsBeingAskedDisturbNoOtherRun(t *testing.T) {
	l := withVMs(t)
	first, release := l.startAndHold("--json check --vms -d shop")
	equal(t, "live ssh tasks", l.number("SELECT COUNT(*) FROM tasks WHERE type = 'ssh' AND state = 'processing'"), 1)
	second := l.run(0, checkVMs).finds("").says("Another --vms run")
	equal(t, "checks that stood down", len(second.Skipped), 0)
	release()
	first.finish(0).finds("")
	l.noUserIsLeft()
}

func TestVMsAreSweptOfOurOldUsersOnly(t *testing.T) {
	l := withVMs(t)
	const (
		abandoned = "bosh_dnsr_00000000aa"
		inUse     = "bosh_dnsr_00000000bb"
		somebodys = "bosh_0123456789abcde"
	)
	for user, age := range map[string]time.Duration{abandoned: time.Hour, inUse: time.Minute, somebodys: time.Hour} {
		must(t, l.odd.AddUser(user, l.odd.HostKey()))
		must(t, os.Chtimes(l.odd.Path("bosh_ssh/"+user), time.Time{}, time.Now().Add(-age)))
	}
	l.run(0, "check --vms").finds("").says("Removed 1 temporary user", inUse)
	equal(t, "the users", strings.Join(l.odd.Users(), " "), somebodys+" "+inUse)
}

func TestVMsAreChosenByDeploymentAndInstance(t *testing.T) {
	l := withVMs(t)
	for flags, want := range map[string]int{
		"-d k8s": 1, "-d k8s --deployment shop": 4, "--instance web": 3, "--instance web/1 --instance master": 2,
		"-d shop --instance web/" + l.odd.UUID: 1, "--instance " + l.odd.Name(): 1,
	} {
		vms := l.with("BOSH_DEPLOYMENT=k8s").run(0, "check --vms "+flags).fleet()
		equal(t, flags, len(vms.VMs), want)
		equal(t, flags+", left out", vms.LeftOut, 4-want)
	}
	contains(t, l.text(0, "check --vms -d k8s"), "3 VMs were left out")
	equal(t, "logins to a VM that was left out", l.machines[0].Logins.Load(), 2)
}

func TestVMsAreNotTouchedOnBadInput(t *testing.T) {
	l := withVMs(t)
	for flags, says := range map[string]string{
		"--vms -d shp":                  `no deployment "shp" that this login may see`,
		"--vms --instance wbe":          `No instance "wbe" has a VM`,
		"--vms -d k8s --instance web/0": `No instance "web/0" has a VM in k8s`,
		"--vms --deployment=":           "is empty",
		"--vms --name=-f/etc/passwd":    "is not a DNS name",
		"--vms --name a;b":              "is not a DNS name",
		"--vms --name 127.0.0.1":        "is not a DNS name",
		"-d shop":                       "needs --vms",
		"--name " + masterName:          "needs --vms",
	} {
		contains(t, l.text(1, "check "+flags), says)
	}
	contains(t, l.jumpbox().text(1, "check --vms"), "--vms needs an admin login")
	l.fleet.ReadOnly.Store(true)
	contains(t, l.text(1, "check --vms"), "may not use `bosh ssh`")
	equal(t, "a plain check names VMs", len(l.run(0, "check").fleet().VMs), 0)
	equal(t, "ssh tasks", l.fleet.Tasks(), 0)
}

func TestVMsThatDoNotExistVouchForNoName(t *testing.T) {
	l := withVMs(t)
	l.sql("DELETE FROM vms WHERE instance_id IN (SELECT id FROM instances WHERE job = 'master')")
	l.run(10, checkVMs+" -d k8s").says("There is no VM on which to look up " + masterName)
}
