package fleet

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshapi"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// IsDeployedVM reports whether root is that of a VM that a director sends records to.
func IsDeployedVM(root director.Root) bool {
	for _, path := range []string{"jobs/bosh-dns", "instance/dns"} {
		if _, err := os.Lstat(root.Path(path)); err == nil {
			return !root.IsDirector()
		}
	}
	// A jumpbox may be a BOSH VM too, but it has jobs. This is one that a failed deploy left before its first records.
	jobs, _ := os.ReadDir(root.Path("jobs"))
	_, err := os.Stat(root.Path("instance"))
	return err == nil && len(jobs) == 0
}

// AskHere looks at the machine that the command runs on, with the script that other VMs are sent.
// stay is as Options.Stay.
func AskHere(ctx context.Context, root director.Root, asked Questions, stay func(context.Context, *Machine)) (LookResult, error) {
	here := &inspector{Questions: asked, mayAct: stay != nil}
	seen, err := here.inspectHere(ctx, root, stay)
	if ctx.Err() != nil {
		return LookResult{}, fault.Interruption()
	}
	if err != nil {
		unseen := asUnseen(err)
		hint := "Fix that, and run the command again."
		switch {
		case os.Geteuid() != 0:
			hint = "Run the command with sudo."
		case unseen.Cause == vmfacts.BadConfig:
			hint = "Do not restart bosh-dns: it cannot start like that. Replace this VM with `bosh recreate`."
		}
		return LookResult{}, fault.Wrap(err, fault.Failed, "This VM could not be checked: "+tidy(unseen.Detail)+".", hint)
	}
	self := identify(root)
	self.seen = seen
	result := here.gather([]*member{self})
	result.Look.Local = true
	return result, nil
}

func (i *inspector) inspectHere(ctx context.Context, root director.Root, stay func(context.Context, *Machine)) (*inspection, error) {
	vcap, err := filepath.Abs(string(root))
	if err != nil {
		return nil, err
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	bash := exec.CommandContext(ctx, "bash", "-s")
	bash.Env = []string{"PATH=" + os.Getenv("PATH"), "BOSH_DNS_REPAIR_VCAP=" + vcap}
	complaints := &firstWords{}
	bash.Stderr = complaints
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	bash.Cancel = func() error { return syscall.Kill(-bash.Process.Pid, syscall.SIGKILL) }
	bash.WaitDelay = reloadTime
	input, inputErr := bash.StdinPipe()
	output, outputErr := bash.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := bash.Start(); err != nil {
		return nil, err
	}
	// A command that outlives bash could hold the pipe open.
	context.AfterFunc(ctx, func() { _ = output.Close() })
	sh := &shell{input: input, output: bufio.NewReader(output), hangUp: hangUp}
	seen, err := i.inspect(ctx, sh)
	if err == nil && stay != nil {
		err = (&Machine{sh: sh, inspector: i, member: *identify(root), local: true, fresh: seen}).stay(ctx, stay)
	}
	hangUp()
	_ = bash.Wait()
	if errors.Is(err, io.EOF) {
		return nil, complaints.explain()
	}
	return seen, err
}

// identify reads what the agent has written down about this instance.
func identify(root director.Root) *member {
	read := func(name string) string {
		text, _ := os.ReadFile(root.Path("instance/" + name))
		return cmp.Or(strings.ReplaceAll(tidy(string(text)), "/", "-"), "unknown")
	}
	return &member{VM: boshapi.VM{Deployment: read("deployment"), Group: read("name"), ID: read("id")}}
}
