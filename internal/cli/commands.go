package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// command is a verb, with its help.
type command struct {
	name, argument, summary string
	about, examples         string
	flags                   []cli.Flag
	// act gets the argument, or "" if none was given.
	act func(ctx context.Context, argument string) error
}

func (r *run) commands() []command {
	f := &r.flags
	return []command{{
		name: "check", summary: "Audit the DNS pipeline", act: r.check,
		flags: append(f.checkFlags(), f.vmFlagsWithName()...),
		about: "Lists what is wrong, worst first, and changes nothing on the director. Exits 10 on a warning or worse.",
		examples: `bosh-dns-repair check --ssh bbr@DIRECTOR --ssh-key bbr.pem
sudo bosh-dns-repair check
bosh-dns-repair check --json --fail-on critical
bosh-dns-repair check --snapshot audit/*.json`,
	}, {
		name: "repair", summary: "Preview a fix, apply it and prove the recovery", act: r.repair,
		flags: append(f.vmFlagsWithName(), f.repairFlags()...),
		about: "Shows each change and asks. Then it writes the journal, applies the changes in one transaction, " +
			"and watches until sync-dns delivers. Exits 14 if that is not seen.",
		examples: `bosh-dns-repair repair --ssh bbr@DIRECTOR --ssh-key bbr.pem
bosh-dns-repair repair --ssh bbr@DIRECTOR --vms -d k8s --name master.internal
sudo bosh-dns-repair repair --out plan.json --reason CHG-1234
sudo bosh-dns-repair repair -n --plan plan.json`,
	}, {
		name: "verify", summary: "Show that sync-dns delivers", act: r.verify,
		flags: slices.Concat(f.vmFlagsWithName(), f.watchFlags("Give sync-dns work, by small writes that are put back"),
			[]cli.Flag{f.recordsFlag(), f.minVersionFlag("Fail unless version `N`, which a VM holds, has been reached")}),
		about: "Watches until sync-dns has completed a pass and every VM holds the latest version. Exits 14 if " +
			"that is not seen.",
		examples: `sudo bosh-dns-repair verify
bosh-dns-repair verify --ssh bbr@DIRECTOR --vms --name master.internal
bosh-dns-repair verify -n --probe --allow-lagging 2`,
	}, {
		name: "undo", argument: "[ID]", summary: "Reverse the last repair, or a named one", flags: f.undoFlags(),
		act: r.undo,
		about: "Puts the rows back exactly as the journal has them, after the same preview and guards. It warns " +
			"if that brings a fault back.",
		examples: `sudo bosh-dns-repair undo --dry-run
sudo bosh-dns-repair undo 20260301-091500-5f3a9c`,
	}, {
		name: "history", summary: "List the repairs in the journal", act: r.history,
		about:    "Needs no database. With --json it shows every row before and after.",
		examples: "sudo bosh-dns-repair history",
	}, {
		name: "show", argument: "FILE|ID", summary: "Print a saved plan or a journal entry", act: r.show,
		about: "Shows its findings, rows, steps and evidence, with who made it and why. Needs no database.",
		examples: `bosh-dns-repair show plan.json
sudo bosh-dns-repair show 20260301-091500-5f3a9c`,
	}, {
		name: "explain", argument: "[CHECK]", summary: "Say what a check finds, and what to do", act: r.explain,
		about:    "Prints that check's page of the manual, or every check's.",
		examples: "bosh-dns-repair explain null-version",
	}, {
		name: "trace", argument: "NAME", summary: "Say at which stage a name is lost", act: r.trace,
		flags: append(f.traceFlags(), f.vmFlags()...),
		about: "Follows a name through the tables, the latest blob, the acknowledgements, a VM's records and its " +
			"resolver. On a deployed VM it reads the files there. Exits 10 if a stage is at fault.",
		examples: `bosh-dns-repair trace db.internal --ssh bbr@DIRECTOR --vms -d shop
sudo bosh-dns-repair trace q-s0.web.default.shop.bosh
sudo bosh-dns-repair trace db.internal --resolver 169.254.0.2`,
	}, {
		name: "snapshot", summary: "Print the audited state, for a support case",
		flags: append(f.vmFlagsWithName(), f.recordsFlag()), act: r.snapshot,
		about:    "Prints JSON that holds names and addresses but no secret. check --snapshot reads it anywhere.",
		examples: "sudo bosh-dns-repair snapshot > support-case.json",
	}}
}

// Describe returns the commands and flags, from which the man page and the completions are made.
func Describe() *cli.App { return new(run).app("") }

func (r *run) app(version string) *cli.App {
	common := append(sshFlags(), r.flags.common()...)
	app := &cli.App{
		Name: "bosh-dns-repair", HelpName: "bosh-dns-repair", Version: version,
		Usage: "Audit and repair a BOSH director's DNS",
		Description: "From a jumpbox, start with: bosh-dns-repair check --ssh USER@DIRECTOR\nOn the director VM: " +
			"sudo bosh-dns-repair check",
		Flags: common, DisableSliceFlagSeparator: true, ExitErrHandler: func(*cli.Context, error) {},
	}
	for _, c := range r.commands() {
		app.Commands = append(app.Commands, &cli.Command{
			Name: c.name, Usage: c.summary, ArgsUsage: c.argument, Description: c.about, UsageText: c.examples,
			Flags: slices.Concat(c.flags, common), HideHelpCommand: true, Action: r.action(c),
			OnUsageError: func(_ *cli.Context, err error, _ bool) error { return badValue(c.name, err) },
		})
	}
	installHelp(app)
	return app
}

func (r *run) action(c command) cli.ActionFunc {
	return func(given *cli.Context) error {
		r.ran = true
		arguments := given.Args().Slice()
		if given.IsSet("snapshot") {
			// The shell turns "--snapshot *.json" into one flag and many arguments.
			r.flags.moreSnapshots = arguments
			arguments = nil
		}
		if err := c.checkArguments(arguments); err != nil {
			return err
		}
		// An unset shell variable must not turn "--plan $PLAN" or "--out $PLAN" into a plain repair.
		for _, flag := range given.Command.Flags {
			name := flag.Names()[0]
			if _, isText := flag.(*cli.StringFlag); isText && given.IsSet(name) && given.String(name) == "" &&
				!mayBeEmpty(name) {
				return usage(c.name, "--"+name+" is empty.")
			}
		}
		r.flags.readEnvironment(given.IsSet)
		if err := r.readVMFlags(c.name); err != nil {
			return err
		}
		return r.dispatch(given, c)
	}
}

func (c command) checkArguments(arguments []string) error {
	name := strings.Trim(c.argument, "[]")
	required := name != "" && name == c.argument
	switch {
	case len(arguments) > 0 && name == "":
		return usage(c.name, c.name+" takes no arguments, only flags.")
	case len(arguments) > 1:
		return usage(c.name, c.name+" takes one "+name+".")
	case len(arguments) == 0 && required, len(arguments) == 1 && arguments[0] == "":
		return usage(c.name, c.name+" got no "+name+".")
	}
	return nil
}

func mayBeEmpty(flag string) bool {
	return slices.Contains([]string{"db-proxy", "environment", "ca-cert", "client", "client-secret", "reason"}, flag)
}

// badValue rewords package flag's `invalid value "5" for flag -timeout: parse error`.
func badValue(command string, err error) error {
	text := err.Error()
	name, _, _ := strings.Cut(text[strings.LastIndex(text, " -")+1:], ":")
	want := "true or false, or no value"
	switch name {
	case "-timeout", "-settle", "-publish-timeout":
		want = "a duration with its unit, such as 30s or 2m"
	case "-allow-lagging", "-min-version":
		want = "a whole number"
	default:
		if !strings.HasPrefix(text, "invalid ") {
			return usage(command, text+".")
		}
	}
	return usage(command, fmt.Sprintf("-%s takes %s.", name, want))
}
