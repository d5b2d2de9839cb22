package director

import (
	"context"
	"errors"
	"os"
	"os/user"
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

// DeployCommand is what PublishCommand returns for v262 and v263.
const DeployCommand = "bosh -d DEPLOYMENT deploy MANIFEST"

// PublishCommand returns what publishes on the VM of a director of that version. Where the director's script cannot
// publish, that is a deploy, which runs wherever bosh does.
func PublishCommand(version string) string {
	switch number := release.Parse(version); {
	case number.OnlyDeploysPublish():
		return DeployCommand
	case number.Before(266, 2):
		return "sudo " + DefaultRoot.Path(oldPublishScript) + " force"
	}
	return "sudo " + DefaultRoot.Path(publishScript)
}

// CanPublish reports whether the director's publish script is here, and is one that publishes.
func (v *VM) CanPublish() bool {
	hasScript := exists(v.root.Path(publishScript)) || exists(v.root.Path(oldPublishScript))
	return hasScript && !release.Parse(v.config.Version()).OnlyDeploysPublish()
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
		v.dropRoot(script)
	}
	// v264.1 does not give its version, and the setting is harmless on any release.
	if !release.Parse(v.config.Version()).Since(270, 3) {
		tidy := reportThreadDeaths(script)
		defer tidy()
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

// dropRoot runs the script as the director's own user where it belongs to that user's group, so that it leaves no
// file that the director cannot replace.
func (v *VM) dropRoot(script child) {
	account, lookupErr := user.Lookup(v.serviceUser)
	info, statErr := os.Stat(script.Path)
	if os.Geteuid() != 0 || lookupErr != nil || statErr != nil {
		return
	}
	uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || uidErr != nil || gidErr != nil || uint64(owner.Gid) != gid {
		return
	}
	script.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	// libpq looks for a client certificate under HOME, and since 15 fails where it may not look.
	script.Env = append(script.Env, "HOME="+account.HomeDir, "USER="+account.Username, "LOGNAME="+account.Username)
}

// reportThreadDeaths has Ruby 2.4 print the exception that kills the script's worker thread, as later ones do by
// themselves. Without it a failed publish hangs in silence. If that cannot be arranged, the script runs as it is.
func reportThreadDeaths(script child) (tidy func()) {
	const setting = "Thread.report_on_exception = true if Thread.respond_to?(:report_on_exception=)\n"
	// Not TMPDIR: that may be closed to the script's user, or have a space, which RUBYOPT cannot hold.
	file, err := os.CreateTemp("/tmp", "bosh-dns-repair-*.rb")
	if err != nil {
		return func() {}
	}
	_, err = file.WriteString(setting)
	err = errors.Join(err, file.Chmod(0o644), file.Close())
	if err == nil {
		script.Env = append(script.Env, strings.TrimSpace("RUBYOPT=-r"+file.Name()+" "+os.Getenv("RUBYOPT")))
	}
	return func() { _ = os.Remove(file.Name()) }
}
