package director

import (
	"context"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/release"
)

const (
	publishScript    = "jobs/director/bin/trigger-one-time-sync-dns"
	oldPublishScript = "jobs/director/bin/sync_dns_ctl" // with "force", before v266.2.0
	// A publish that is killed half-way leaves an empty row, so an interrupt gives it a moment to finish.
	interruptGrace = 5 * time.Second
)

// PublishCommand returns what publishes on the VM of a director of that version.
func PublishCommand(version string) string {
	if release.Parse(version).Before(266, 2) {
		return "sudo " + DefaultRoot.Path(oldPublishScript) + " force"
	}
	return "sudo " + DefaultRoot.Path(publishScript)
}

// CanPublish reports whether the director's publish script is here.
func (v *VM) CanPublish() bool {
	return exists(v.root.Path(publishScript)) || exists(v.root.Path(oldPublishScript))
}

// Publish runs the director's script and returns what it said went wrong, if anything. Neither that nor its exit
// status proves anything: only the rows that it leaves do.
func (v *VM) Publish(ctx context.Context, timeout time.Duration) (complaint string) {
	if ctx.Err() != nil {
		return "it was not started, because the run was interrupted"
	}
	running, kill := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer kill()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(interruptGrace, kill) })()

	script := newChild(running, v.root.Path(oldPublishScript), "force")
	if path := v.root.Path(publishScript); exists(path) {
		script = newChild(running, path)
		script.SysProcAttr.Credential = vcapLogin(path)
	}
	script.Dir = "/"
	go killOnceDead(running, script, kill)
	err := script.Run()

	output := strings.TrimSpace(script.output.String())
	switch exception := lastException(output); {
	case exception != "":
		return v.quote(exception)
	case running.Err() != nil:
		return "it was stopped before it finished (--publish-timeout is " + timeout.String() + ")"
	case err != nil:
		return v.quote(strings.TrimSuffix(err.Error()+": "+output[strings.LastIndexByte(output, '\n')+1:], ": "))
	}
	return ""
}

// killOnceDead ends the wait for a script from before v280.0.21, which hangs after its worker thread has died.
func killOnceDead(running context.Context, script child, kill func()) {
	for tick := time.Tick(time.Second); running.Err() == nil; <-tick {
		output := script.output.String()
		if strings.Contains(output, "terminated with exception") && lastException(output) != "" {
			kill()
		}
	}
}

// vcapLogin drops root where the script belongs to vcap, so that it leaves no file that the director cannot replace.
func vcapLogin(script string) *syscall.Credential {
	vcap, lookupErr := user.Lookup("vcap")
	info, statErr := os.Stat(script)
	if os.Geteuid() != 0 || lookupErr != nil || statErr != nil {
		return nil
	}
	uid, uidErr := strconv.ParseUint(vcap.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(vcap.Gid, 10, 32)
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || uidErr != nil || gidErr != nil || uint64(owner.Gid) != gid {
		return nil
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// OneTimeSyncRunning reports whether a process is publishing outside any task.
func (v *VM) OneTimeSyncRunning() bool {
	commandLines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commandLines {
		text, _ := os.ReadFile(path)
		if script := scriptOf(strings.Split(string(text), "\x00")); script != "" && !v.isUnderAnotherRoot(script) {
			return true
		}
	}
	return false
}

// scriptOf returns the publish script if these arguments run it, as opposed to showing or editing it.
func scriptOf(args []string) string {
	title := strings.Fields(args[0]) // Ruby may have rewritten the command line as one string
	if len(title) == 0 {
		return ""
	}
	candidates := title[:1]
	program := strings.TrimRight(filepath.Base(title[0]), "0123456789.")
	// A shell given -c may only be about to run it, and will then have it as a child.
	if slices.Contains([]string{"sh", "bash", "dash", "ruby", "bundle"}, program) && slices.Index(args, "-c") != 1 {
		candidates = slices.Concat(title, args[1:])
	}
	for _, arg := range candidates {
		if strings.HasSuffix(arg, "trigger-one-time-sync-dns") {
			return arg
		}
	}
	return ""
}

func (v *VM) isUnderAnotherRoot(path string) bool {
	root, _, found := strings.Cut(path, "/jobs/director/")
	return found && filepath.IsAbs(root) && Root(filepath.Clean(root)) != v.root
}
