package cli

import (
	"context"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

// command is all that is known of one verb.
type command struct {
	name, argument, summary string
	about, examples         string
	// flags are its own. The program adds the common ones.
	flags flagSet
	// act gets the argument, or "" if none was given.
	act func(ctx context.Context, argument string) error

	reads source
	// staysHere reports whether this use of it needs nothing of the director's, so that --ssh is passed over.
	staysHere func(argument string) bool
	// mayWrite reports whether this use of it can change the director.
	mayWrite func() bool
	// expect gives the document the keys that scripts look for, even when the command could not start.
	expect func(*report.Document)
	// repairs is set if it brings VMs a new version.
	repairs bool
	// judgesOwnVM is set if, on a deployed VM, it looks at that one without --vms.
	judgesOwnVM bool
	// namesLeftovers is set if its findings already name the users left on VMs.
	namesLeftovers bool
	alwaysJSON     bool
	// runsRounds is set if it stays on this machine, and passes --ssh on to the commands that it starts.
	runsRounds bool
}

// source is the most that a command reads on the director.
type source int

const (
	readsDirector source = iota
	readsJournal
	readsNothing
)

func (r *run) commands() []command {
	f := &r.flags
	appliesPlan := func() bool { return !f.repair.OnlyPreviews() }
	return []command{{
		name: "check", summary: "Find what is wrong with DNS", act: r.check,
		judgesOwnVM: true, namesLeftovers: true,
		staysHere: func(string) bool { return len(f.snapshots.Value()) > 0 },
		flags:     append(f.checkFlags(), f.vmFlagsWithName()...),
		about: "It lists the findings, worst first, and exits 10 on a warning or worse. It changes no table. " +
			"--vms creates a temporary user on each VM.",
		examples: `bosh-dns-repair check --ssh bbr@DIRECTOR --ssh-key bbr.pem
bosh-dns-repair check --ssh bbr@DIRECTOR --vms --name db.internal
sudo bosh-dns-repair check
bosh-dns-repair check --snapshot audit/*.json`,
	}, {
		name: "repair", summary: "Show a fix, apply it, and verify the recovery", act: r.repair,
		mayWrite: appliesPlan, expect: (*report.Document).ExpectPlan, repairs: true,
		flags: append(f.vmFlagsWithName(), f.repairFlags()...),
		about: "It asks before it changes anything, and exits 14 if it does not see the recovery.",
		examples: `bosh-dns-repair repair --ssh bbr@DIRECTOR --vms -d k8s --name master.internal
sudo bosh-dns-repair repair --out plan.json --reason CHG-1234
sudo bosh-dns-repair repair -n --plan plan.json`,
	}, {
		name: "verify", summary: "Verify that new records reach the VMs", act: r.verify,
		mayWrite: func() bool { return f.repair.Verify.Probe }, expect: (*report.Document).ExpectWatch,
		flags: slices.Concat(f.vmFlagsWithName(), f.proofFlags(flag{
			name: "probe", group: ownGroup, usage: "Test sync-dns with small, temporary changes",
		}),
			flagSet{f.recordsFlag(), f.minVersionFlag("Fail unless the director has reached version `N`")}),
		about: "It waits until sync-dns has completed a sync cycle and every VM has the latest version. It exits 14 if " +
			"it does not see that.",
		examples: `sudo bosh-dns-repair verify
bosh-dns-repair verify --ssh bbr@DIRECTOR --vms --name master.internal
bosh-dns-repair verify -n --probe --allow-lagging 2`,
	}, {
		name: "undo", argument: "[ID]", summary: "Reverse the last repair, or a named one", flags: f.undoFlags(),
		act: r.undo, mayWrite: appliesPlan, expect: (*report.Document).ExpectPlan,
		about: "It puts the rows back as the journal has them, after a preview and the same safety checks. It warns " +
			"if that brings a fault back.",
		examples: `sudo bosh-dns-repair undo --dry-run
sudo bosh-dns-repair undo 20260301-091500-5f3a9c`,
	}, {
		name: "history", summary: "List the repairs in the journal", act: r.history, reads: readsJournal,
		about:    "It needs no database. With --json it shows every row before and after.",
		examples: "sudo bosh-dns-repair history",
	}, {
		name: "show", argument: "FILE|ID", summary: "Print a saved plan, or a repair: an ID, or last", act: r.show,
		reads: readsJournal, staysHere: func(what string) bool { return !journal.Names(what) },
		about: "It shows the findings, rows, steps and evidence, with who made it and why. It needs no database.",
		examples: `bosh-dns-repair show plan.json
sudo bosh-dns-repair show last
sudo bosh-dns-repair show 20260301-091500-5f3a9c`,
	}, {
		name: "explain", argument: "[CHECK]", summary: "Say what a check finds, and what to do", act: r.explain,
		reads:    readsNothing,
		about:    "It prints that check's page of the manual, or every check's.",
		examples: "bosh-dns-repair explain null-version",
	}, {
		name: "trace", argument: "NAME", summary: "Show where a name is lost", act: r.trace,
		flags: append(f.traceFlags(), f.vmFlags()...),
		about: "It follows a name through the tables, the latest blob, the acknowledgements, and a VM's records. " +
			"On a deployed VM, and with --vms, it also tests each hop of the lookup. It exits 10 on a fault.",
		examples: `bosh-dns-repair trace db.internal --ssh bbr@DIRECTOR --vms -d shop
sudo bosh-dns-repair trace q-s0.web.default.shop.bosh
sudo bosh-dns-repair trace db.internal --resolver 169.254.0.2`,
	}, {
		name: "snapshot", summary: "Print the state as JSON, for diff or a support case",
		flags: append(f.vmFlagsWithName(), f.recordsFlag()), act: r.snapshot, judgesOwnVM: true, alwaysJSON: true,
		about:    "It has names and addresses, but no secret. check --snapshot reads it anywhere.",
		examples: "sudo bosh-dns-repair snapshot > support-case.json",
	}, {
		name: "diff", argument: "OLD NEW", summary: "Say what changed between two snapshots", act: r.diff,
		reads: readsNothing, flags: flagSet{f.ignoreFlag()},
		about: "It compares the names, the findings and the VMs of one director. It exits 10 for a new warning or worse, or " +
			"for a VM that lost bosh-dns.",
		examples: "bosh-dns-repair diff before.json after.json",
	}, {
		name: "watch", summary: "Check again and again, and serve metrics", act: r.watch, runsRounds: true,
		flags: f.watchFlags(),
		about: "It runs check until it is stopped. It logs each finding that comes or goes, and then saves a snapshot. It " +
			"logs in to no deployed VM.",
		examples: `sudo bosh-dns-repair watch --repair
bosh-dns-repair watch --ssh bbr@DIRECTOR --interval 5m --listen :9853`,
	}}
}

func (c command) looksAtDirector(argument string) bool {
	return c.reads != readsNothing && (c.staysHere == nil || !c.staysHere(argument))
}
