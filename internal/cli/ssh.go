package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/remote"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// Under --ssh both sides parse the same command line, so a new flag needs nothing here unless it names a file of the
// operator's.
var (
	operatorsInputs  = []string{"plan", "records", "aliases"}
	operatorsOutputs = []string{"out", "prometheus"}
	// operatorsVariables go along as they are. The login travels apart, and the proxies stay behind.
	operatorsVariables = []string{"TERM", "NO_COLOR", "BOSH_NON_INTERACTIVE"}
)

func sshFlags() []cli.Flag {
	return []cli.Flag{
		text("ssh", "Run as root on the director VM at `TARGET`, which is [USER@]HOST[:PORT] "+
			"($BOSH_DIRECTOR_SSH)", nil),
		text("ssh-key", "Log in with the private key in `FILE` ($BOSH_DIRECTOR_SSH_KEY)", nil),
		list("ssh-option", "Give ssh this `KEY=VALUE`, as with -o (repeatable)", nil),
		text("ssh-binary", "Send the Linux binary in `FILE`", nil),
	}
}

// dispatch runs the command here, or has the director run it.
func (r *run) dispatch(given *cli.Context, c command) error {
	if err := refuseMisplacedVariables(given.IsSet); err != nil {
		return err
	}
	act := func() error { return c.act(given.Context, given.Args().First()) }
	if r.console.far != nil {
		if err := r.console.far.begin(r); err != nil {
			return err
		}
		return act()
	}
	target := os.Getenv("BOSH_DIRECTOR_SSH")
	if given.IsSet("ssh") {
		target = given.String("ssh")
	}
	if target == "" && slices.ContainsFunc([]string{"ssh-key", "ssh-option", "ssh-binary"}, given.IsSet) {
		return usage(given.Command.Name, "--ssh-key, --ssh-option and --ssh-binary need --ssh.")
	}
	if target == "" || !looksAtDirector(given) {
		return act()
	}
	code, err := r.overSSH(given, target)
	if err != nil {
		r.enterLinkFailure(given, err)
		return err
	}
	r.relayedCode = &code
	return nil
}

func looksAtDirector(given *cli.Context) bool {
	switch given.Command.Name {
	case "explain":
		return false
	case "check":
		return !given.IsSet("snapshot")
	case "show":
		return journal.IsID(given.Args().First())
	}
	return true
}

// overSSH returns the exit code of a command whose output has been shown.
func (r *run) overSSH(given *cli.Context, target string) (int, error) {
	if given.String("db-proxy") != "" {
		return 0, fault.New(fault.Failed,
			"--db-proxy has no use with --ssh, since the director reaches its own database.",
			"Drop it. To go through a jumpbox, set BOSH_ALL_PROXY.")
	}
	request, err := r.request(given)
	if err != nil {
		return 0, err
	}
	route := remote.Route{
		Target: target, Key: cmp.Or(given.String("ssh-key"), os.Getenv("BOSH_DIRECTOR_SSH_KEY")),
		Options: given.StringSlice("ssh-option"), Binary: given.String("ssh-binary"),
		Proxied: r.flags.where.APIProxy != "", MayAsk: r.console.stdinIsTerminal && !r.flags.nonInteractive,
		Landmark: landmark(given), Version: given.App.Version,
	}
	stdout := &relay{to: r.console.stdout, holdsBack: r.console.json}
	console := remote.Console{Stdout: stdout, Stderr: r.console.stderr, ReadLine: r.console.readLine}
	r.tidiesUp.Store(true)
	answer, err := remote.Run(given.Context, route, request, console)
	if err != nil {
		return 0, err
	}
	if err := stdout.finish(); err != nil {
		fmt.Fprintf(r.console.stderr, "Cannot write the output: %v. Check the disk or the pipe.\n", err)
		if !answer.Changed {
			return report.ExitCode(fault.Failed), nil
		}
	}
	return answer.ExitCode, nil
}

func (r *run) request(given *cli.Context) (remote.Request, error) {
	login, err := remote.PackLogin(r.flags.where.API)
	c := r.console
	request := remote.Request{
		Args: r.typed, Login: login, Operator: remote.WhoAmI(),
		Reads: pathsIn(given, operatorsInputs), Writes: pathsIn(given, operatorsOutputs),
		Screen: remote.Screen{
			Stdin: c.stdinIsTerminal, Stdout: c.stdoutIsTerminal, Stderr: c.stderrIsTerminal, Columns: c.columns(),
		},
	}
	for _, name := range operatorsVariables {
		request.Environment = append(request.Environment, name+"="+os.Getenv(name))
	}
	return request, err
}

// landmark is what must exist on the machine, for the command to be worth starting there.
func landmark(given *cli.Context) string {
	if given.IsSet("db-url") || given.IsSet("director-config") {
		return "/"
	}
	return cmp.Or(director.Root(given.String("vcap-root")), director.DefaultRoot).Path("jobs/director")
}

func pathsIn(given *cli.Context, names []string) (paths []string) {
	for _, name := range names {
		switch findFlag(given.Command.Flags, name).(type) {
		case *cli.StringSliceFlag:
			paths = append(paths, given.StringSlice(name)...)
		case *cli.StringFlag:
			if given.IsSet(name) {
				paths = append(paths, given.String(name))
			}
		}
	}
	return paths
}

// enterLinkFailure reports what the far side could not.
func (r *run) enterLinkFailure(given *cli.Context, err error) {
	switch given.Command.Name {
	case "repair", "undo":
		r.doc.ExpectPlan()
	case "verify":
		r.doc.ExpectWatch()
	}
	if fault.Is(err, fault.CommitUnknown) && mayWrite(given) {
		r.doc.Changed = store.Maybe
	}
	// Otherwise the last good metrics would stand for a director that cannot be reached.
	if r.flags.prometheus != "" {
		r.doc.Fail(err)
		if err := r.doc.WritePrometheus(r.flags.prometheus, nil, nil, time.Now()); err != nil {
			r.doc.Warn(err.Error())
		}
	}
}

func mayWrite(given *cli.Context) bool {
	switch given.Command.Name {
	case "repair", "undo":
		return !given.Bool("dry-run") && !given.IsSet("out")
	case "verify":
		return given.Bool("probe")
	}
	return false
}
