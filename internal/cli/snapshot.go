package cli

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/diff"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

func (r *run) snapshot(ctx context.Context, _ string) error {
	snapshot, err := r.takeSnapshot(ctx)
	if err == nil {
		r.doc.Embed(snapshot)
	}
	return err
}

// openSnapshot also returns the director and the time for its metrics, even if the file cannot be used.
func (r *run) openSnapshot(path string) (*dnsblob.Snapshot, report.Reading, error) {
	snapshot, origin, err := report.LoadSnapshot(path)
	file := check.FileResult{File: path, Origin: origin}
	if err != nil {
		return nil, report.ReadingOf(file), err
	}
	file.Director = snapshot.Director
	r.doc.Advice = r.advise(optionsBehind(snapshot)...)
	held, err := r.loadRecords(r.flags.records.Value())
	snapshot.Held = append(snapshot.Held, held...)
	r.doc.MeetSnapshot(snapshot)
	r.doc.AddVMs(snapshot)
	return snapshot, report.ReadingOf(file), err
}

func (r *run) diff(context.Context, string) error {
	ignored, err := checkIDs("--ignore", r.flags.ignore.Value())
	if err != nil {
		return err
	}
	load := func(path string) (*dnsblob.Snapshot, check.Origin, error) {
		snapshot, origin, err := report.LoadSnapshot(path)
		if err == nil {
			r.doc.Advice = r.advise(optionsBehind(snapshot)...) // the newer one is loaded last
		}
		return snapshot, origin, err
	}
	result, err := diff.Files(r.line.arguments[0], r.line.arguments[1], load, ignored)
	if err == nil {
		r.doc.AddDiff(result)
	}
	return err
}

// optionsBehind returns the flags that a live run needs to see what the snapshot saw on VMs.
func optionsBehind(snapshot *dnsblob.Snapshot) (options []string) {
	switch {
	case snapshot.VMs != nil:
		options = append(options, "--vms")
		if snapshot.VMs.Containers {
			options = append(options, "--containers")
		}
		for _, name := range snapshot.VMs.Names {
			options = append(options, "--name="+name)
		}
	case len(snapshot.Held) > 0:
		options = append(options, "--records="+placeholder)
	}
	return options
}
