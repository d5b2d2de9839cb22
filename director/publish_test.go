package director

import (
	"context"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
)

func TestPublishComplaint(t *testing.T) {
	const raise = "cat >&2 <<'END'\n" + backtrace + "END\n"
	for name, test := range map[string]struct{ script, want string }{
		"success":                 {`echo "I, [2020-01-02T03:04:05 #1]  INFO -- : Broadcasting DNS blob version:9"; exit $#`, ""},
		"failure":                 {"echo one; echo no " + dbPassword + " >&2; exit 2", "exit status 2: no <redacted>"},
		"failure without a word":  {"exit 3", "exit status 3"},
		"exception":               {raise + "exit 1", nilBlob},
		"exception, yet exit 0":   {raise, nilBlob},
		"hang after an exception": {raise + "sleep 3600", nilBlob},
	} {
		vm := newVM(t, "")
		putScript(t, vm.root, publishScript, test.script)
		if got := vm.Publish(t.Context(), time.Hour); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestPublishDeadline(t *testing.T) {
	vm := newVM(t, "")
	putScript(t, vm.root, publishScript, "sleep 3600")
	if got := vm.Publish(t.Context(),
		50*time.Millisecond); got != "it was stopped before it finished (--publish-timeout is 50ms)" {
		t.Errorf("got %q", got)
	}
}

// startPublish runs a script that has the FIFO "$0.fifo", and returns the other end once the script has opened it.
func startPublish(ctx context.Context, t *testing.T, vm *VM, script string, mode int) (*os.File, <-chan string) {
	t.Helper()
	putScript(t, vm.root, publishScript, script)
	path := vm.root.Path(publishScript + ".fifo")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	complaint := make(chan string, 1)
	go func() { complaint <- vm.Publish(ctx, time.Hour) }()
	fifo := must(os.OpenFile(path, mode, 0))
	t.Cleanup(func() { _ = fifo.Close() })
	return fifo, complaint
}

func TestKillingAPublishTakesItsChildrenToo(t *testing.T) {
	fifo, complaint := startPublish(t.Context(), t, newVM(t, ""),
		"exec 4>\"$0.fifo\"\nsleep 3600 &\ncat <<'END'\n"+backtrace+"END\nwait", os.O_RDONLY)
	// The FIFO ends only when no process holds it.
	if _, err := io.ReadAll(fifo); err != nil || <-complaint != nilBlob {
		t.Errorf("the script did not end with its exception: %v", err)
	}
}

func TestInterruptLetsAPublishFinish(t *testing.T) {
	vm := newVM(t, "")
	ctx, interrupt := context.WithCancel(t.Context())
	fifo, complaint := startPublish(ctx, t, vm, `read word <"$0.fifo"`, os.O_WRONLY)
	if !vm.OneTimeSyncRunning() {
		t.Error("the running script was not noticed")
	}
	interrupt()
	must(fifo.WriteString("go\n"))
	if got := <-complaint; got != "" {
		t.Errorf("got %q", got)
	}
}

func TestPublishDoesNotStartAfterAnInterrupt(t *testing.T) {
	vm := newVM(t, "")
	putScript(t, vm.root, publishScript, `touch "$0.ran"`)
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if got := vm.Publish(ctx, time.Hour); !strings.Contains(got, "not started") ||
		exists(vm.root.Path(publishScript+".ran")) {
		t.Errorf("got %q", got)
	}
}

func TestPublishPicksTheScriptOfTheRelease(t *testing.T) {
	vm := newVM(t, "")
	if vm.CanPublish() {
		t.Error("there is no script yet")
	}
	for _, test := range []struct{ script, want string }{{oldPublishScript, "sync_dns_ctl force"},
		{publishScript, "trigger-one-time-sync-dns"}} {
		putScript(t, vm.root, test.script, `echo "${0##*/}" "$@"; exit 1`)
		if got := vm.Publish(t.Context(), time.Hour); !vm.CanPublish() || got != "exit status 1: "+test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestRelativeRoot(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	config := must(load(t, "./vcap/", "db: {host: /var/vcap/run}"))
	vm := NewVM(config, &secret.Set{})
	putScript(t, vm.root, publishScript, "true")
	if got, host := vm.Publish(t.Context(), time.Hour), must(config.Database()).Host; got != "" ||
		host != folder+"/vcap/run" {
		t.Errorf("publish said %q, and the socket is %q", got, host)
	}
	for path, want := range map[string]bool{folder + "/vcap/" + publishScript: false, "/other/" + publishScript: true,
		publishScript: false} {
		if got := vm.isUnderAnotherRoot(path); got != want {
			t.Errorf("%s is under another root: %v", path, got)
		}
	}
}

func TestPublishCommand(t *testing.T) {
	const old, modern = "sync_dns_ctl force", "trigger-one-time-sync-dns"
	for version, want := range map[string]string{"264.7.0": old, "266.1.0": old, "266.2.0": modern, "266.10.0": modern,
		"283.1.6": modern, "": modern} {
		if got := PublishCommand(version); got != "sudo /var/vcap/jobs/director/bin/"+want {
			t.Errorf("%q: got %q", version, got)
		}
	}
}

func TestOnlyAProcessThatRunsTheScriptCountsAsAPublish(t *testing.T) {
	const script = "/var/vcap/jobs/director/bin/trigger-one-time-sync-dns"
	for _, c := range []struct {
		args []string
		runs bool
	}{
		{[]string{"/bin/bash", script}, true},
		{[]string{"ruby3.1", "bin/bosh-director-trigger-one-time-sync-dns", "-c", "director.yml"}, true},
		{[]string{"bin/bosh-director-trigger-one-time-sync-dns -c director.yml"}, true},
		{[]string{"less", script}, false},
		{[]string{"sh", "-c", "bosh-dns-repair repair; " + script}, false},
		{[]string{""}, false},
	} {
		if runs := scriptOf(c.args) != ""; runs != c.runs {
			t.Errorf("%q: %t, want %t", c.args, runs, c.runs)
		}
	}
}
