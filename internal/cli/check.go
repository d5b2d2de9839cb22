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
)

func (r *run) check(ctx context.Context, _ string) error {
	snapshot, err := r.audit(ctx)
	if r.flags.prometheus == "" {
		return err
	}
	if err != nil {
		r.doc.Fail(err) // the metrics carry the exit code
	}
	writeErr := r.doc.WritePrometheus(r.flags.prometheus, snapshot, time.Now())
	if writeErr != nil && r.doc.Error != nil {
		r.doc.Warn(writeErr.Error())
		return err
	}
	return cmp.Or(err, writeErr)
}

func (r *run) audit(ctx context.Context) (snapshot *dnsblob.Snapshot, err error) {
	options, err := r.flags.checkOptions()
	if err != nil {
		return nil, err
	}
	r.doc.Ignored = options.Ignore
	if r.flags.snapshot == "" {
		snapshot, err = r.takeSnapshot(ctx)
	} else {
		snapshot, err = r.openSnapshot()
	}
	if err != nil {
		return nil, err
	}
	r.doc.AddCheck(check.Judge(snapshot, options))
	return snapshot, nil
}

func (f *flags) checkOptions() (options check.Options, err error) {
	options.FailOn = dnsblob.Severity(f.failOn)
	if options.FailOn != dnsblob.Warning && options.FailOn != dnsblob.Critical {
		return options, usage("check", "--fail-on takes warning or critical.")
	}
	if options.Require, err = checkIDs("--require", f.require.Value()); err != nil {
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
				return nil, fault.New(fault.Failed, fmt.Sprintf("%s names no check: %q.%s", flag, id, didYouMean(id, known, "")),
					"Use one of: "+strings.Join(known, ", ")+".")
			}
			ids = append(ids, id)
		}
	}
	return ids, nil
}
