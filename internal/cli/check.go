package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

func (r *run) check(ctx context.Context, _ string) error {
	snapshot, err := r.audit(ctx)
	if r.flags.prometheus == "" {
		return err
	}
	if err != nil {
		r.doc.ExitCode = report.ExitCode(fault.Of(err).Kind)
	}
	writeErr := r.doc.WritePrometheus(r.flags.prometheus, snapshot, time.Now())
	if err == nil {
		return writeErr
	}
	if writeErr != nil {
		r.doc.Warnings = append(r.doc.Warnings, writeErr.Error())
	}
	return err
}

func (r *run) audit(ctx context.Context) (snapshot *dnsblob.Snapshot, err error) {
	threshold := dnsblob.Severity(r.flags.failOn)
	if threshold != dnsblob.Warning && threshold != dnsblob.Critical {
		return nil, usage("check", "--fail-on takes warning or critical.")
	}
	required, err := checkIDs("--require", r.flags.require.Value())
	if err != nil {
		return nil, err
	}
	if r.doc.Ignored, err = checkIDs("--ignore", r.flags.ignore.Value()); err != nil {
		return nil, err
	}
	if r.flags.snapshot == "" {
		snapshot, err = r.takeSnapshot(ctx)
	} else {
		snapshot, err = r.openSnapshot()
	}
	if err != nil {
		return nil, err
	}
	r.enterSnapshot(snapshot)
	r.judge(threshold)
	for _, skip := range r.doc.Skipped {
		if slices.Contains(required, skip.Check) {
			return snapshot, fault.New(fault.Failed, fmt.Sprintf("The required check %s was skipped. %s", skip.Check, skip.Reason),
				"Give it what it lacks, or drop that --require.")
		}
	}
	return snapshot, nil
}

func (r *run) enterSnapshot(snapshot *dnsblob.Snapshot) {
	r.enterAudit(dnsblob.Audit(snapshot))
	if snapshot.SyncDNS != nil && !snapshot.Settings.LocalDNSOff() {
		r.doc.SyncDNS, _ = snapshot.SyncDNS.Judge()
	}
}

func checkIDs(flag string, values []string) (ids []string, err error) {
	var known []string
	for _, check := range dnsblob.Checks() {
		known = append(known, check.ID)
	}
	for _, value := range values {
		for id := range strings.SplitSeq(value, ",") {
			if id = strings.TrimSpace(id); !slices.Contains(known, id) {
				return nil, fault.New(fault.Failed, fmt.Sprintf("%s names no check: %q.%s", flag, id, didYouMean(id, known, "")),
					"Use one of: "+strings.Join(known, ", ")+".")
			}
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func (r *run) judge(threshold dnsblob.Severity) {
	doc := r.doc
	counted := slices.DeleteFunc(slices.Clone(doc.Findings), func(f dnsblob.Finding) bool { return slices.Contains(doc.Ignored, f.Check) })
	var tallies []string
	for _, severity := range []dnsblob.Severity{dnsblob.Critical, dnsblob.Warning, dnsblob.Info} {
		if n := len(slices.DeleteFunc(slices.Clone(counted), func(f dnsblob.Finding) bool { return f.Severity != severity })); n > 0 {
			tallies = append(tallies, fmt.Sprint(n, " ", severity))
		}
	}
	if ignored := len(doc.Findings) - len(counted); ignored > 0 {
		tallies = append(tallies, fmt.Sprint(ignored, " ignored"))
	}
	doc.Summary = "No findings."
	if len(tallies) > 0 {
		doc.Summary = "Findings: " + strings.Join(tallies, ", ") + "."
	}
	doc.Summary += " " + words.Count(len(dnsblob.Checks())-len(doc.Skipped), "check") + " ran"
	if n := len(doc.Skipped); n > 0 {
		doc.Summary += fmt.Sprintf(", and %d %s skipped", n, words.Pick(n, "was", "were"))
	}
	doc.Summary += "."
	if len(counted) > 0 && counted[0].Severity.AtLeast(dnsblob.Warning) {
		doc.Next = counted[0].Next
	}
	if len(counted) > 0 && counted[0].Severity.AtLeast(threshold) {
		doc.ExitCode = report.ExitCode(fault.Problems)
	}
}
