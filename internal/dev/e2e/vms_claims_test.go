package e2e

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func TestVMsAreQuietThroughoutADeploy(t *testing.T) {
	l := withVMs(t)
	l.addLiveTask("update_deployment")
	stages := l.odd.DeployStages()
	for i, stage := range stages {
		must(t, stage.Enter())
		want := "skipped"
		if i == len(stages)-1 {
			want = "ok"
		}
		t.Log(stage.Name)
		from := []shell{l.shell, l.onlyLogin()}[i%2]
		from.run(0, checkVMs+" -d shop -d k8s").finds("").singlesOut(l.odd, want)
	}
}

func TestVMsAreQuietThroughADeployWithinTheLook(t *testing.T) {
	l := withVMs(t)
	must(t, l.odd.RemoveJobs())
	reason := func(from shell) string {
		return from.run(0, "check --vms --instance web/1").fleet().VMs[0].Reason
	}
	for _, from := range []shell{l.shell, l.onlyLogin()} {
		l.fleet.BeforeTask.Store(onceAt("cleanup", func() {
			if _, err := l.DB.AddTask("update_deployment", "done", "shop", 0); err != nil {
				t.Error(err)
			}
		}))
		equal(t, "why it is skipped", reason(from), "deploying")
	}
	equal(t, "why it is skipped after the deploy", reason(l.shell), "no-jobs")
}

func TestVMsThatVerifyDidNotComeToNeedNoFlag(t *testing.T) {
	l := withVMs(t)
	l.StopSyncDNS()
	said := l.text(14, "verify --vms")
	contains(t, said, "The VMs were not checked, since")
	equal(t, "--vms is advised in\n"+said, strings.Contains(said, "need --vms"), false)
}

func TestVMsThatAllAreSkippedVouchForNoName(t *testing.T) {
	l := withVMs(t)
	l.machines[3].Windows.Store(true)
	l.run(10, checkVMs+" -d k8s").finds("vm-unreachable:warning").says("was seen to resolve on none")
	l.run(14, repairVMs+" -d k8s")
}

// The deploy that left the broken row had made a VM, and failed before it gave that any job.
func TestVMsOfAFailedScaleUpDoNotSpoilTheRecovery(t *testing.T) {
	t.Parallel()
	l := startFleet(t, newLab(t, postgres(t), fix.V270, fix.Healthy, standin.Options{}))
	l.flags = append(l.flags, "--borrow-login")
	l.deploy("k8s", "master")
	l.StopSyncDNS()
	vm, err := l.DB.AddVM("k8s", "master", time.Hour)
	must(t, err)
	added, err := l.StartVM(vm)
	must(t, err)
	must(t, added.RemoveJobs())
	must(t, l.DB.AddRecord(vm))
	l.FailUploads.Store(true)
	equal(t, "the deploy failed", l.InTask("update_deployment", "k8s", func() error { return l.Publish(nil) }) != nil, true)
	l.FailUploads.Store(false)
	l.StartSyncDNS()

	repaired := l.run(0, repairVMs+" -d k8s").verdict("recovered")
	equal(t, "the new VM", repaired.fleet().VMs[1].Reason, "no-jobs")
	contains(t, repaired.Next, "deploy")
	equal(t, "the runtime config is blamed", strings.Contains(repaired.Text, "runtime config"), false)
}

func TestVMsWithAFullDiskStayAtFaultAfterAResend(t *testing.T) {
	l := withVMs(t)
	l.makeOddOld()
	l.odd.FullDisk.Store(true)
	l.run(14, "repair -n --vms --timeout 1s --instance web/1")
	l.run(14, "repair -n --vms --timeout 1s --instance web/1").says("it has not arrived")
	l.run(10, "check --vms").singlesOut(l.odd, "fault")
}

func TestVMsAnswerOnlyForTheNameThatWasAsked(t *testing.T) {
	l := withVMs(t)
	wildcard := serveDNS(t, func(reply *dns.Msg) bool {
		if strings.HasSuffix(reply.Question[0].Name, ".corp.test.") {
			return gives("127.9.9.9")(reply)
		}
		return answersWith(dns.RcodeNameError)(reply)
	})
	l.edit(l.odd, standin.VMConfig, l.fleet.Recursor, wildcard)
	must(t, l.odd.Write(standin.VMResolvConf, "nameserver "+l.odd.IP+"\nsearch corp.test\n"))
	l.run(14, "verify --vms --instance web/1 --name db.k8s.internal").verdict("failed").says("does not resolve as it is written")
	l.on(l.odd).run(10, "check --name db.k8s.internal").says("the address of db.k8s.internal.corp.test")
	l.on(l.odd).run(0, "check --name db").finds("")
	l.on(l.odd).run(10, "check --name 10.0.6").says("read it as an IP address")
}

func TestVMsThatAreWellRaiseNothing(t *testing.T) {
	l := withVMs(t)
	here := l.on(l.odd)
	here.run(0, "check --name q-s3.web.default.shop.bosh").finds("")

	l.odd.NoAPI.Store(true)
	here.run(0, "check").finds("").says("was not compared with its file")

	l.becomeNoble()
	must(t, l.odd.Write(standin.VMAliases, `{}`))
	must(t, l.odd.Write(k8sAliases, `{}`))
	l.odd.RestartDNS()
	l.odd.MakeDefaultRoute()
	must(t, l.odd.Write(standin.VMRecords, strings.Replace(l.odd.Read(standin.VMRecords), `"aliases":{}`,
		`"aliases":{"late.internal":[{"root_domain":"bosh","group_id":"1"}]}`, 1)))
	here.run(0, "check --name late.internal").finds("")
}

func TestVMsNameAnUpstreamThatLosesQueries(t *testing.T) {
	l := withVMs(t)
	var queries atomic.Int64
	lossy := serveDNS(t, func(reply *dns.Msg) bool { return gives("127.9.9.9")(reply) && queries.Add(1)%4 != 0 })
	l.edit(l.odd, standin.VMConfig, l.fleet.Recursor, lossy)
	out := l.on(l.odd).run(10, "check --name www.corp.test")
	for _, finding := range out.fleet().Findings {
		equal(t, "the hop and the cause", finding.Hop+" "+finding.Cause, "upstream upstream-lossy")
	}
	out.says(lossy + " loses queries")
}
