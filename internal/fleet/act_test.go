package fleet

import (
	"context"
	"errors"
	"os"
	"regexp"
	"testing"
	"time"

	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func TestTheScriptThatLooksCannotAct(t *testing.T) {
	acts := regexp.MustCompile(`bin/monit" (re|st[ao][rp]|un)|bin/pre-start|_ctl\b`)
	same(t, "what acts in the look's script", acts.FindAllString(script(), -1), nil)
	same(t, "what acts in act.sh", acts.FindAllString(actScript, -1), []string{`bin/monit" re`, "bin/pre-start"})
}

func TestWhatDependsOnBoshDNS(t *testing.T) {
	const rules = `check process bosh-dns-healthcheck
  depends on bosh-dns
check process bosh-dns-adapter
  DEPENDS ON "bosh-dns"
check process web with pidfile /run/web.pid depends nginx,
    bosh-dns-resolvconf , other
check file log
  depends on bosh-dns-adapter
`
	same(t, "the dependents", parseDependents(rules),
		[]vmfacts.Dependent{{Process: "bosh-dns-adapter", On: "bosh-dns"}, {Process: "web", On: "bosh-dns-resolvconf"}})
}

func TestOnlyARestartOfBoshDNSWithinTheHourCounts(t *testing.T) {
	now := time.Date(2027, 1, 1, 0, 10, 0, 0, time.UTC)
	for line, want := range map[string]bool{
		"[UTC Dec 31 23:20:00] info     : restart service 'bosh-dns' on user request":            true,
		"[UTC Dec 31 23:00:00] info     : restart service 'bosh-dns' on user request":            false,
		"[UTC Jan  1 00:05:00] info     : 'bosh-dns' restart on user request":                    true,
		"[2027-01-01T00:05:00+0000] info     : 'bosh-dns' restart on user request":               true,
		"[UTC Jan  1 00:05:00] info     : stop service 'bosh-dns' on user request":               false,
		"[UTC Jan  1 00:05:00] info     : restart service 'bosh-dns-resolvconf' on user request": false,
	} {
		same(t, line, wasRestarted(line+"\n", now), want)
	}
}

func TestOnlyAVMThatProvesItsIdIsActedOn(t *testing.T) {
	machine := newMachine(t)
	must(t, machine.Write("jobs/bosh-dns/bin/pre-start", "#!/bin/sh\necho >ran; exit 3\n"))
	var results []error
	l := newTestLook(t, Options{Stay: func(ctx context.Context, vm *Machine) {
		results = append(results, vm.Run(ctx, cure.RunPreStart), vm.Run(ctx, "reboot"))
	}})
	user, host := admit(t, l, machine)
	_, err := l.logIn(t.Context(), user, host, member{})
	must(t, err)
	same(t, "the script ran", machine.Read("ran"), "\n")
	same(t, "both failed", errors.Is(results[0], ErrRefused) && errors.Is(results[1], ErrRefused), true)

	must(t, os.Remove(machine.Path("instance/id")))
	_, err = l.logIn(t.Context(), user, host, member{})
	same(t, "it was refused", err != nil && len(results) == 2, true)
}

func TestAnActionNeedsTheInstancesId(t *testing.T) {
	same(t, "refused", checkInstance(boshdirector.SSHResp{ID: "a"}, "", true) != nil, true)
}
