package cli

import (
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/remote"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/watch"
)

// flags holds every flag's value.
type flags struct {
	where          session.Options
	root, stateDir string
	nonInteractive bool

	ssh        remote.Route
	sshOptions cli.StringSlice

	failOn, prometheus         string
	snapshots, require, ignore cli.StringSlice
	records, aliases           cli.StringSlice
	resolver                   string
	vms                        vmChoice

	repair     repair.Options
	plan       string
	minVersion int64
	noProbe    bool

	watch   watch.Options
	serving watch.Port
}

const oneDirector = "One run works on one director."

func (f *flags) common() flagSet {
	return slices.Concat(f.sshFlags(), f.directorFlags(), f.apiFlags(), flagSet{
		text(&f.stateDir, flag{name: "state-dir", usage: "Keep the journal in `DIR`", carried: toJournal}),
		toggle(nil, flag{name: "json", group: outputGroup, isAboutOutput: true, usage: "Print one JSON document"}),
		toggle(&f.nonInteractive, flag{
			name: "non-interactive", short: "n", group: outputGroup, isAboutOutput: true, usage: "Do not ask before a change",
			variable: "BOSH_NON_INTERACTIVE", variableTravels: true,
		}),
		toggle(nil, flag{name: "verbose", group: outputGroup, isAboutOutput: true, usage: "Also print the evidence, and each skipped check"}),
		toggle(nil, flag{name: "timestamps", isAboutOutput: true, usage: "Start each line of text with the time, for a log"}),
		toggle(nil, flag{name: "no-color", isAboutOutput: true, usage: "Print no colour", variable: "NO_COLOR", variableTravels: true}),
	})
}

func (f *flags) sshFlags() flagSet {
	return flagSet{
		text(&f.ssh.Target, flag{
			name: "ssh", group: directorGroup, ifRepeated: oneDirector, usage: "Run on the director VM `TARGET`: [USER@]HOST[:PORT]",
			variable: "BOSH_DIRECTOR_SSH", variableTravels: true, carried: toJournal,
		}),
		text(&f.ssh.Key, flag{
			name: "ssh-key", group: directorGroup, usage: "Log in with the private key in `FILE`",
			variable: "BOSH_DIRECTOR_SSH_KEY", carried: toJournal, holds: pathOrPEM, needsSSH: true,
		}),
		list(&f.sshOptions, flag{
			name: "ssh-option", usage: "Give ssh this `KEY=VALUE`, as with -o (repeatable)",
			carried: toJournal, holds: sshSetting, standIn: "SSH_OPTION", needsSSH: true,
		}),
		text(&f.ssh.Binary, flag{
			name: "ssh-binary", usage: "Send the Linux binary in `FILE`", carried: toJournal, needsSSH: true,
		}),
	}
}

func (f *flags) directorFlags() flagSet {
	return flagSet{
		text(&f.root, flag{name: "vcap-root", ifRepeated: oneDirector, usage: "Use `DIR` in place of /var/vcap", carried: toJournal}),
		text(&f.where.ConfigPath, flag{
			name: "director-config", ifRepeated: oneDirector, usage: "Read director.yml from `FILE`", carried: toDirectRoute,
		}),
		text(&f.where.DBURL, flag{
			name: "db-url", ifRepeated: oneDirector, usage: "Use the postgres:// or mysql:// `URL`, not director.yml's database",
			variable: "BOSH_DB_URL", carried: toDirectRoute, holds: databaseURL,
		}),
		text(&f.where.DBProxy, flag{
			name: "db-proxy", usage: "Reach the database through a socks5:// or ssh+socks5:// `URL`",
			carried: toDirectRoute, holds: proxyURL, standIn: "DB_PROXY", mayBeEmpty: true,
		}),
	}
}

func (f *flags) apiFlags() flagSet {
	api := &f.where.API
	return flagSet{
		text(&api.Environment, flag{
			name: "environment", short: "e", ifRepeated: oneDirector, usage: "The director's API, as a `URL`, host or alias",
			variable: "BOSH_ENVIRONMENT", carried: toDirector, holds: apiAddress, mayBeEmpty: true,
		}),
		text(&api.CACert, flag{
			name: "ca-cert", usage: "The API's CA, as a `FILE` or PEM text",
			variable: "BOSH_CA_CERT", carried: toDirector, holds: pathOrPEM, mayBeEmpty: true,
		}),
		text(&api.Client, flag{
			name: "client", usage: "The API user or UAA client `NAME`",
			variable: "BOSH_CLIENT", carried: toDirector, mayBeEmpty: true,
		}),
		text(&api.ClientSecret, flag{
			name: "client-secret", usage: "Its password or `SECRET`",
			variable: "BOSH_CLIENT_SECRET", carried: toDirector, holds: password, mayBeEmpty: true,
		}),
		toggle(&api.BorrowLogin, flag{
			name: "borrow-login", usage: "Use the health monitor's API login on the director VM", carried: toDirector,
		}),
	}
}

// vmFlags choose the VMs to ask.
func (f *flags) vmFlags() flagSet {
	return flagSet{
		toggle(&f.where.VMs.Ask, flag{
			name: "vms", group: vmGroup, usage: "Also check the deployed VMs, over SSH", carried: toDirector,
		}),
		list(&f.vms.deployments, flag{
			name: "deployment", short: "d", group: vmGroup, usage: "Only the VMs of the deployment `NAME` (repeatable)",
			carried: toDirector,
		}),
		list(&f.vms.instances, flag{
			name: "instance", group: vmGroup, usage: "Only the VMs of `GROUP[/ID]` (repeatable)", carried: toDirector,
		}),
		toggle(&f.where.VMs.Containers, flag{
			name: "containers", group: vmGroup, usage: "Also test lookups in containers, pods and bpm jobs", carried: toDirector,
		}),
		f.sinceFlag(),
	}
}

// sinceFlag notes that it was typed, which its value cannot tell.
func (f *flags) sinceFlag() flag {
	since := duration(&f.where.VMs.Since, time.Hour, flag{
		name: "since", group: vmGroup, usage: "Read this `DURATION` of bosh-dns's logs", carried: toDirector,
	})
	if parser, ok := since.parser.(*cli.DurationFlag); ok {
		parser.Action = func(*cli.Context, time.Duration) error {
			f.vms.hasSince = true
			return nil
		}
	}
	return since
}

// vmFlagsWithName adds what to ask them.
func (f *flags) vmFlagsWithName() flagSet {
	return append(f.vmFlags(), list(&f.vms.names, flag{
		name: "name", group: vmGroup, usage: "A `NAME` that must resolve on each VM (repeatable)", carried: toDirector,
	}))
}

func (f *flags) recordsFlag() flag {
	return list(&f.records, flag{
		name: "records", carried: untilRepaired, file: inputFile,
		usage: "A VM's records.json or bosh ssh's JSON for many VMs, in `FILE`, a folder, or - for standard input " +
			"(repeatable)",
	})
}

func (f *flags) minVersionFlag(usage string) flag {
	return blobVersion(&f.minVersion, flag{name: "min-version", usage: usage, carried: untilRepaired})
}

func (f *flags) ignoreFlag() flag {
	return list(&f.ignore, flag{
		name: "ignore", group: ownGroup, usage: "Do not count the check `ID` (repeatable)", carried: toJudgement,
	})
}

func (f *flags) watchFlags() flagSet {
	f.serving.Address = "127.0.0.1:9853"
	return flagSet{
		duration(&f.watch.Interval, time.Minute, flag{name: "interval", group: ownGroup, usage: "Check once in each `DURATION`"}),
		text(&f.serving.Address, flag{name: "listen", group: ownGroup, usage: "Serve /metrics at `HOST:PORT`"}),
		text(&f.serving.ConfigFile, flag{name: "web-config", group: ownGroup, usage: "Read TLS and logins for that port from `FILE`"}),
		toggle(&f.watch.Repair, flag{name: "repair", group: ownGroup, usage: "Also repair broken rows, without a question"}),
		f.ignoreFlag(),
	}
}

func (f *flags) checkFlags() flagSet {
	f.failOn = "warning"
	return flagSet{
		text(&f.failOn, flag{
			name: "fail-on", group: ownGroup, usage: "Exit 10 from this `SEVERITY` up: warning or critical", carried: toJudgement,
		}),
		list(&f.require, flag{
			name: "require", usage: "Exit 1 if the check `ID` is skipped (repeatable)", carried: toJudgement,
		}),
		f.ignoreFlag(),
		list(&f.snapshots, flag{
			name: "snapshot", group: ownGroup,
			usage: "Check the snapshot in `FILE`, or in several files",
		}),
		f.recordsFlag(),
		text(&f.prometheus, flag{
			name: "prometheus", group: ownGroup, usage: "Also write metrics to `FILE`, for the node exporter", file: outputFile,
		}),
	}
}

func (f *flags) proofFlags(probe flag) flagSet {
	proof := &f.repair.Verify
	return flagSet{
		toggle(&proof.Probe, probe),
		duration(&proof.Timeout, time.Minute, flag{name: "timeout", usage: "Wait for sync-dns for at most this `DURATION`"}),
		count(&proof.AllowLagging, flag{name: "allow-lagging", usage: "Accept up to `N` VMs that do not have the latest version", carried: toDirector}),
	}
}

func (f *flags) undoFlags() flagSet {
	options := &f.repair
	return flagSet{
		toggle(&options.DryRun, flag{name: "dry-run", group: ownGroup, usage: "Preview, and change nothing"}),
		toggle(&options.NoPublish, flag{name: "no-publish", usage: "Print the publish command in place of running it"}),
		toggle(&options.AcceptRecordLoss, flag{name: "accept-record-loss", group: ownGroup, usage: "Continue even if VMs will lose names"}),
		text(&options.Reason, flag{
			name: "reason", group: ownGroup, carried: toDirector, usage: "Save `TEXT`, such as a ticket, with the change",
			mayBeEmpty: true,
		}),
		duration(&options.PublishTimeout, 2*time.Minute, flag{
			name: "publish-timeout", usage: "Give a publish this `DURATION`",
		}),
	}
}

func (f *flags) repairFlags() flagSet {
	options := &f.repair
	return slices.Concat(f.undoFlags(), flagSet{
		text(&options.Out, flag{name: "out", group: ownGroup, usage: "Save the plan in the file `PLAN`, and stop", file: outputFile}),
		text(&f.plan, flag{
			name: "plan", group: ownGroup, usage: "Apply only the plan in the file `PLAN`", file: inputFile,
			// A run that applied only the last plan would pass for one that applied them all.
			ifRepeated: "One run applies one plan.",
		}),
		toggle(&options.RowsOnly, flag{name: "rows-only", usage: "Only update rows: delete none, and run no step"}),
		toggle(&options.Prune, flag{name: "prune", usage: "Delete the rows that failed publishes left"}),
		duration(&options.Settle, 30*time.Second, flag{
			name: "settle", usage: "Before deleting a row, wait this `DURATION` to see that no deploy uses it",
		}),
		toggle(&options.RemoveStaleRecords, flag{
			name: "remove-stale-records", usage: "Delete the records whose VM is gone",
		}),
		f.recordsFlag(),
		f.minVersionFlag("Publish a version above `N`, which a VM has"),
		toggle(&options.Publish, flag{name: "publish", usage: "Publish even though no finding needs it"}),
		toggle(&options.Restart, flag{name: "restart", group: ownGroup, usage: "Restart sync-dns through monit"}),
		toggle(&options.FixVMs, flag{name: "fix-vms", group: ownGroup, usage: "Restart bosh-dns where that helps and is safe"}),
		toggle(&f.noProbe, flag{name: "no-probe", usage: "Verify without the probe, which writes test rows"}),
		toggle(&options.NoVerify, flag{name: "no-verify", usage: "Stop once the plan is applied"}),
	}, f.proofFlags(flag{name: "probe", usage: "Run the probe after a change. This is the default"}))
}

func (f *flags) traceFlags() flagSet {
	return flagSet{
		f.recordsFlag(),
		list(&f.aliases, flag{
			name: "aliases", usage: "A job's dns/aliases.json in `FILE` (repeatable)", carried: toDirector, file: inputFile,
		}),
		text(&f.resolver, flag{
			name: "resolver", group: ownGroup, usage: "Also send a real query to the DNS server at `ADDR`", carried: toDirector,
		}),
	}
}
