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
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

func (r *run) check(ctx context.Context, _ string) error {
	paths := slices.Concat(r.flags.snapshots.Value(), r.flags.moreSnapshots)
	if len(paths) > 1 {
		return r.checkMany(paths)
	}
	snapshot, err := r.audit(ctx, paths)
	if r.flags.prometheus == "" {
		return err
	}
	if err != nil {
		r.doc.Fail(err) // the metrics carry the exit code
	}
	var repairs *journal.Tally
	if snapshot != nil && len(paths) == 0 {
		repairs = r.journal().Tally(snapshot.Director)
	}
	writeErr := r.doc.WritePrometheus(r.flags.prometheus, snapshot, repairs, time.Now())
	if writeErr != nil && r.doc.Error != nil {
		r.doc.Warn(writeErr.Error())
		return err
	}
	return cmp.Or(err, writeErr)
}

// audit judges the director, or the snapshot file if paths has one.
func (r *run) audit(ctx context.Context, paths []string) (snapshot *dnsblob.Snapshot, err error) {
	options, err := r.flags.checkOptions()
	if err != nil {
		return nil, err
	}
	r.doc.Ignored = options.Ignore
	if len(paths) == 0 {
		snapshot, err = r.takeSnapshot(ctx)
	} else {
		snapshot, err = r.openSnapshot(paths[0])
	}
	if err != nil {
		return nil, err
	}
	r.doc.AddCheck(snapshot, check.Judge(snapshot, options))
	return snapshot, nil
}

func (r *run) checkMany(paths []string) error {
	if r.flags.prometheus != "" || len(r.flags.records.Value()) > 0 {
		return usage("check", "--prometheus and --records are for one director, and several snapshots were given.")
	}
	options, err := r.flags.checkOptions()
	if err != nil {
		return err
	}
	r.doc.Ignored = options.Ignore
	r.doc.AddChecks(check.JudgeFiles(paths, report.LoadSnapshot, options))
	return nil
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
					fmt.Sprintf("%s names no check: %q.%s", flag, id, didYouMean(id, known, "")),
					"Use one of: "+strings.Join(known, ", ")+".")
			}
			ids = append(ids, id)
		}
	}
	return ids, nil
}
