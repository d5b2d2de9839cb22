package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
)

// flags holds every flag's value. Variables are read apart from urfave/cli, which would print them in --help.
type flags struct {
	where          session.Options
	root, stateDir string
	nonInteractive bool

	failOn, prometheus         string
	snapshots, require, ignore cli.StringSlice
	records, aliases           cli.StringSlice
	resolver                   string
	moreSnapshots              []string
	vms                        vmChoice

	repair     repair.Options
	plan       string
	minVersion int64
	noProbe    bool
}

func text(name, usage string, into *string, aliases ...string) cli.Flag {
	return &cli.StringFlag{Name: name, Usage: usage, Destination: into, Aliases: aliases}
}

func list(name, usage string, into *cli.StringSlice) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, Destination: into, KeepSpace: true}
}

func toggle(name, usage string, into *bool, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, Destination: into, Aliases: aliases, DisableDefaultText: true}
}

func wait(name, usage string, standard time.Duration, into *time.Duration) cli.Flag {
	return &cli.DurationFlag{Name: name, Usage: usage, Value: standard, Destination: into}
}

func (f *flags) common() []cli.Flag {
	api := &f.where.API
	return []cli.Flag{
		text("vcap-root", "Use `DIR` in place of /var/vcap", &f.root),
		text("director-config", "Read director.yml from `FILE`", &f.where.ConfigPath),
		text("db-url", "Use the postgres:// or mysql:// `URL`, not director.yml's database ($BOSH_DB_URL)",
			&f.where.DBURL),
		text("db-proxy", "Reach the database through a socks5:// or ssh+socks5:// `URL`", &f.where.DBProxy),
		text("environment", "The director's API, as a `URL`, host or alias ($BOSH_ENVIRONMENT)", &api.Environment, "e"),
		text("ca-cert", "The API's CA, as a `FILE` or PEM text ($BOSH_CA_CERT)", &api.CACert),
		text("client", "The API user or UAA client `NAME` ($BOSH_CLIENT)", &api.Client),
		text("client-secret", "Its password or `SECRET` ($BOSH_CLIENT_SECRET)", &api.ClientSecret),
		toggle("borrow-login", "Use the health monitor's API login on the director VM", &api.BorrowLogin),
		text("state-dir", "Keep the journal in `DIR`", &f.stateDir),
		toggle("json", "Print one JSON document", nil),
		toggle("non-interactive", "Write without asking ($BOSH_NON_INTERACTIVE)", &f.nonInteractive, "n"),
		toggle("timestamps", "Start each line of text with the time, for a log", nil),
		toggle("no-color", "Print no colour ($NO_COLOR)", nil),
	}
}

func (f *flags) recordsFlag() cli.Flag {
	return list("records", "A VM's records.json or bosh ssh's JSON for many VMs, in `FILE`, a folder, or - for "+
		"standard input (repeatable)", &f.records)
}

func (f *flags) minVersionFlag(usage string) cli.Flag {
	return &cli.Int64Flag{Name: "min-version", Usage: usage, Base: 10, Destination: &f.minVersion, DefaultText: "none"}
}

func (f *flags) checkFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "fail-on", Usage: "Exit 10 from this `SEVERITY` up: warning or critical",
			Value: "warning", Destination: &f.failOn},
		list("require", "Exit 1 if the check `ID` is skipped (repeatable)", &f.require),
		list("ignore", "Do not count the findings of the check `ID` (repeatable)", &f.ignore),
		list("snapshot", "Audit the snapshot in `FILE`, with no database. Several give one line for each director",
			&f.snapshots),
		f.recordsFlag(),
		text("prometheus", "Also write metrics to `FILE`, for the node exporter", &f.prometheus),
	}
}

func (f *flags) watchFlags(probeUsage string) []cli.Flag {
	watch := &f.repair.Verify
	return []cli.Flag{
		toggle("probe", probeUsage, &watch.Probe),
		wait("timeout", "Watch for at most this `DURATION`", time.Minute, &watch.Timeout),
		&cli.IntFlag{Name: "allow-lagging", Usage: "Let up to `N` VMs lag", Destination: &watch.AllowLagging},
	}
}

func (f *flags) undoFlags() []cli.Flag {
	return []cli.Flag{
		toggle("dry-run", "Preview, and change nothing", &f.repair.DryRun),
		toggle("no-publish", "Print the publish command in place of running it", &f.repair.NoPublish),
		toggle("accept-record-loss", "Publish even if VMs lose names", &f.repair.AcceptRecordLoss),
		text("reason", "Keep `TEXT`, such as a ticket, in the plan, the journal and the event", &f.repair.Reason),
		wait("publish-timeout", "Give a publish this `DURATION`", 2*time.Minute, &f.repair.PublishTimeout),
	}
}

func (f *flags) repairFlags() []cli.Flag {
	options := &f.repair
	return slices.Concat(f.undoFlags(), []cli.Flag{
		text("out", "Save the plan in `PLAN`, and stop", &options.Out),
		text("plan", "Apply just the plan saved in `PLAN`", &f.plan),
		toggle("prune", "Delete the rows that failed publishes left", &options.Prune),
		wait("settle", "Watch a row for this `DURATION` before deleting it", 30*time.Second, &options.Settle),
		toggle("remove-stale-records", "Delete the records that have outlived their VM", &options.RemoveStaleRecords),
		f.recordsFlag(),
		f.minVersionFlag("Publish a version above `N`, which a VM holds"),
		toggle("publish", "Publish even though no finding needs it", &options.Publish),
		toggle("restart", "Restart sync-dns through monit", &options.Restart),
		toggle("no-probe", "Verify without the probe", &f.noProbe),
		toggle("no-verify", "Stop once the plan is applied", &options.NoVerify),
	}, f.watchFlags("Probe after a change, as is the default"))
}

func (f *flags) traceFlags() []cli.Flag {
	return []cli.Flag{
		f.recordsFlag(),
		list("aliases", "A job's dns/aliases.json in `FILE` (repeatable)", &f.aliases),
		text("resolver", "Also send a real query to the DNS server at `ADDR`", &f.resolver),
	}
}

// readEnvironment fills in what no flag gave.
func (f *flags) readEnvironment(isSet func(flag string) bool) {
	where := &f.where
	api := &where.API
	where.Root = director.Root(absolute(f.root))
	where.DBURL = cmp.Or(where.DBURL, os.Getenv("BOSH_DB_URL"))
	where.PGPassword = os.Getenv("PGPASSWORD")
	where.APIProxy = os.Getenv("BOSH_ALL_PROXY")
	where.NoProxy = cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))
	api.Environment = cmp.Or(api.Environment, os.Getenv("BOSH_ENVIRONMENT"))
	api.CACert = cmp.Or(api.CACert, os.Getenv("BOSH_CA_CERT"))
	api.Client = cmp.Or(api.Client, os.Getenv("BOSH_CLIENT"))
	api.ClientSecret = cmp.Or(api.ClientSecret, os.Getenv("BOSH_CLIENT_SECRET"))
	api.BoshConfig = os.Getenv("BOSH_CONFIG")
	if !isSet("non-interactive") {
		f.nonInteractive, _ = strconv.ParseBool(os.Getenv("BOSH_NON_INTERACTIVE"))
	}
}

// absolute matters because the director's scripts are run from another folder.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}
