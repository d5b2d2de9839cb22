package cli

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

func (r *run) snapshot(ctx context.Context, _ string) error {
	snapshot, err := r.takeSnapshot(ctx)
	if err == nil {
		r.doc.Embed(snapshot)
	}
	return err
}

func (r *run) openSnapshot(path string) (*dnsblob.Snapshot, error) {
	snapshot, err := report.LoadSnapshot(path)
	if err != nil {
		return nil, err
	}
	r.doc.Advice = r.advise(optionsBehind(snapshot)...)
	held, err := r.loadRecords(r.flags.records.Value())
	if err != nil {
		return nil, err
	}
	snapshot.Held = append(snapshot.Held, held...)
	r.doc.MeetSnapshot(snapshot)
	r.doc.AddVMs(snapshot)
	return snapshot, nil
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
