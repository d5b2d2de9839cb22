package director

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Only root can become another user, so for anyone else this shows that the script keeps their HOME.
func TestTheScriptGetsTheHomeOfItsUser(t *testing.T) {
	t.Setenv("HOME", "/home/operator")
	folder := must(os.MkdirTemp("/tmp", "vcap-")) // the test's own folder is closed to other users
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	vm := NewVM(must(load(t, Root(folder), "db: {}")), nil)
	putScript(t, vm.root, publishScript, `echo "$(id -u) $HOME"; exit 1`)
	want := strconv.Itoa(os.Geteuid()) + " /home/operator"
	if os.Geteuid() == 0 {
		nobody := must(user.Lookup("nobody"))
		vm.serviceUser = nobody.Username
		want = nobody.Uid + " " + nobody.HomeDir
		group := must(strconv.Atoi(nobody.Gid))
		if err := errors.Join(os.Chmod(folder, 0o755), os.Chown(vm.root.Path(publishScript), 0, group)); err != nil {
			t.Fatal(err)
		}
	}
	if got := vm.Publish(t.Context(), time.Hour); got != "exit status 1: "+want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARubyThatMayBeOldIsToldToReportADeadThread(t *testing.T) {
	t.Setenv("RUBYOPT", "")
	for version, want := range map[string]bool{
		"264.7.0": true, "270.2.0": true, "270.3.0": false, "0.0.0": true, "2.10.39-build.450": true,
	} {
		vm := newVM(t, "version: "+version)
		putScript(t, vm.root, publishScript, `echo "${RUBYOPT#-r}" >"$0.required"; cat "${RUBYOPT#-r}"; exit 1`)
		got := strings.Contains(vm.Publish(t.Context(), time.Hour), "Thread.report_on_exception = true")
		required := strings.TrimSpace(string(must(os.ReadFile(vm.root.Path(publishScript + ".required")))))
		if got != want || exists(required) {
			t.Errorf("%s: told is %t, and the file %q is left: %t", version, got, required, exists(required))
		}
	}
}

func TestOnV262AndV263OnlyADeployPublishes(t *testing.T) {
	for version, want := range map[string]bool{"262.3": false, "263.1.0": true, "263.12.0": false, "264.1": true,
		"0.0.0": true} {
		vm := newVM(t, "version: '"+version+"'")
		putScript(t, vm.root, oldPublishScript, "true")
		if command := PublishCommand(version); vm.CanPublish() != want ||
			strings.Contains(command, " deploy ") == want {
			t.Errorf("%s: CanPublish is %t, and the command is %q", version, vm.CanPublish(), command)
		}
	}
}

func TestOnlyThisDirectorsOneTimeSyncCounts(t *testing.T) {
	const script = "packages/director/bin/bosh-director-trigger-one-time-sync-dns"
	vm := newVM(t, "")
	ours := put(t, vm.root, script, "")
	container := Root(t.TempDir())
	put(t, container, ours, "")
	link := filepath.Join(t.TempDir(), "vcap")
	if err := os.Symlink(string(vm.root), link); err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		script, root string
		want         bool
	}{
		"ours":                 {ours, "/", true},
		"ours, by its target":  {vm.root.Path("data/packages/director/1f2e/bin/" + filepath.Base(script)), "/", true},
		"ours, through a link": {filepath.Join(link, script), "/", true},
		"another root's":       {put(t, Root(t.TempDir()), script, ""), "/", false},
		"a container's":        {ours, string(container), false},
	} {
		process := Root(t.TempDir())
		put(t, process, "cmdline", "ruby\x00"+test.script+"\x00")
		if err := os.Symlink(test.root, process.Path("root")); err != nil {
			t.Fatal(err)
		}
		if got := vm.isPublishing(string(process)); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
