package cli

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/remote"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// dispatch runs the command here, or has the director run it. Under --ssh both sides parse the same command line.
func (r *run) dispatch(given *cli.Context, c command) error {
	act := func() error { return c.act(given.Context, given.Args().First()) }
	if c.looksAtDirector(given.Args().First()) {
		r.doc.Target = r.flags.target()
	}
	if r.console.far != nil {
		if err := r.console.far.begin(r); err != nil {
			return err
		}
		return act()
	}
	if r.flags.ssh.Target == "" {
		if slices.ContainsFunc(c.flags, func(f flag) bool { return f.needsSSH && given.IsSet(f.name) }) {
			return usage(c.name, words.List(c.flags.thatNeedSSH())+" need --ssh.")
		}
		return act()
	}
	if c.runsRounds || !c.looksAtDirector(given.Args().First()) {
		return act()
	}
	code, err := r.overSSH(given, c)
	if err != nil {
		r.enterLinkFailure(c, err)
		return err
	}
	r.relayedCode = &code
	return nil
}

func (s flagSet) thatNeedSSH() (names []string) {
	for _, f := range s {
		if f.needsSSH {
			names = append(names, "--"+f.name)
		}
	}
	return names
}

// overSSH returns the exit code of a command whose output has been shown.
func (r *run) overSSH(given *cli.Context, c command) (int, error) {
	if r.flags.where.DBProxy != "" {
		return 0, fault.New(fault.Failed,
			"--db-proxy has no use with --ssh, since the director reaches its own database.",
			"Drop it. To go through a jumpbox, set BOSH_ALL_PROXY.")
	}
	request, err := r.request(given, c)
	if err != nil {
		return 0, err
	}
	route := r.flags.ssh
	route.Options = r.flags.sshOptions.Value()
	route.Proxied = r.flags.where.APIProxy != ""
	route.MayAsk = r.console.stdinIsTerminal && !r.flags.nonInteractive
	route.Landmark = landmark(given)
	route.Outline = r.line.outline()
	route.Version = r.version
	stdout := &relay{to: r.console.Stdout, holdsBack: r.console.json}
	console := remote.Console{Stdout: stdout, Stderr: r.console.Stderr, ReadLine: r.console.ReadLine}
	r.tidiesUp.Store(true)
	answer, err := remote.Run(given.Context, route, request, console)
	if err != nil {
		return 0, err
	}
	if err := stdout.finish(); err != nil {
		fmt.Fprintf(r.console.Stderr, "Cannot write the output: %v. Check the disk or the pipe.\n", err)
		if !answer.Changed {
			return report.ExitCode(fault.Failed), nil
		}
	}
	return answer.ExitCode, nil
}

func (r *run) request(given *cli.Context, c command) (remote.Request, error) {
	login, err := remote.PackLogin(r.flags.where.API)
	request := remote.Request{
		Args: r.typed, Login: login, Operator: remote.WhoAmI(r.env.get("SUDO_USER")), Screen: r.console.screen(),
		Environment: []string{"TERM=" + r.env.get("TERM")},
	}
	for _, f := range c.flags {
		if f.variableTravels {
			request.Environment = append(request.Environment, f.variable+"="+r.env.get(f.variable))
		}
		switch f.file {
		case inputFile:
			request.Reads = append(request.Reads, f.values(given)...)
		case outputFile:
			request.Writes = append(request.Writes, f.values(given)...)
		case noFile:
		}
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

// enterLinkFailure reports what the far side could not.
func (r *run) enterLinkFailure(c command, err error) {
	if c.expect != nil {
		c.expect(r.doc)
	}
	if fault.Is(err, fault.CommitUnknown) && c.mayWrite != nil && c.mayWrite() {
		r.doc.Changed = store.Maybe
	}
	// Otherwise the last good metrics would stand for a director that cannot be reached.
	if r.flags.prometheus != "" {
		r.doc.Fail(err)
		_ = r.writeMetrics(report.Reading{Director: r.doc.Target, At: time.Now(), ExitCode: r.doc.ExitCode}) // it warns
	}
}
