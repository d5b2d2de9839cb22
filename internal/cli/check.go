package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

func (r *run) check(ctx context.Context, _ string) error {
	paths := slices.Concat(r.flags.snapshots.Value(), r.line.arguments)
	if len(paths) > 1 {
		return r.checkMany(paths)
	}
	reading, err := r.audit(ctx, paths)
	if r.flags.prometheus == "" {
		return err
	}
	if err != nil {
		r.doc.Fail(err)
	}
	reading.ExitCode = r.doc.ExitCode
	return cmp.Or(err, r.writeMetrics(reading))
}

// writeMetrics lets no failure of its own hide the run's.
func (r *run) writeMetrics(readings ...report.Reading) error {
	err := report.WritePrometheus(r.flags.prometheus, readings...)
	if r.doc.Error == nil {
		return err
	}
	if err != nil {
		r.doc.Warn(err.Error())
	}
	return nil
}

// audit judges the director, or the snapshot file if paths has one.
func (r *run) audit(ctx context.Context, paths []string) (report.Reading, error) {
	reading := report.Reading{Director: r.doc.Target, At: time.Now()}
	options, err := r.flags.checkOptions()
	if err != nil {
		return reading, err
	}
	r.doc.Ignored = options.Ignore
	var snapshot *dnsblob.Snapshot
	if len(paths) == 0 {
		snapshot, err = r.takeSnapshot(ctx)
	} else {
		snapshot, reading, err = r.openSnapshot(paths[0])
	}
	if err != nil {
		return reading, err
	}
	reading.Result = new(check.Judge(snapshot, options))
	r.doc.AddCheck(snapshot, *reading.Result)
	if len(paths) == 0 && r.flags.prometheus != "" {
		reading.Repairs = r.journal().Tally(snapshot.Director)
	}
	return reading, nil
}

func (r *run) checkMany(paths []string) error {
	if len(r.flags.records.Value()) > 0 {
		return usage("check", "--records is for one director, and several snapshots were given.")
	}
	options, err := r.flags.checkOptions()
	if err != nil {
		return err
	}
	r.doc.Ignored = options.Ignore
	results := check.JudgeFiles(paths, report.LoadSnapshot, options)
	r.doc.AddChecks(results)
	if r.flags.prometheus == "" {
		return nil
	}
	return r.writeMetrics(report.Readings(results)...)
}

func (r *run) explain(_ context.Context, id string) (err error) {
	ids := check.IDs()
	if id != "" {
		ids, err = checkIDs("explain", []string{id})
	}
	r.doc.Explain(ids)
	return err
}

func (f *flags) checkOptions() (options check.Options, err error) {
	options.FailOn = dnsblob.Severity(f.failOn)
	if options.FailOn != dnsblob.Warning && options.FailOn != dnsblob.Critical {
		return options, usage("check", "--fail-on takes warning or critical.")
	}
	options.Require, err = checkIDs("--require", f.require.Value())
	if err != nil {
		return options, err
	}
	options.Ignore, err = checkIDs("--ignore", f.ignore.Value())
	return options, err
}

func checkIDs(flag string, values []string) (ids []string, err error) {
	known := check.IDs()
	for _, value := range values {
		for field := range strings.SplitSeq(value, ",") {
			id := strings.TrimSpace(field)
			if !slices.Contains(known, id) {
				return nil, fault.New(fault.Usage,
					fmt.Sprintf("%s: there is no check named %q.%s", flag, id, didYouMean(id, known, "")),
					"Use one of: "+strings.Join(known, ", ")+".")
			}
			ids = append(ids, id)
		}
	}
	return ids, nil
}
