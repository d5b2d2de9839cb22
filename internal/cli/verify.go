package cli

import (
	"context"
	"math/rand/v2"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

func (r *run) verify(ctx context.Context, _ string) (err error) {
	r.doc.ExpectWatch()
	options := r.flags.proofOptions()
	if err := r.flags.checkProofFlags("verify"); err != nil {
		return err
	}
	options.Held, err = r.loadHeld()
	if err != nil {
		return err
	}
	s, err := r.connect(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	if options.Probe && !r.flags.nonInteractive && !r.console.stdinIsTerminal {
		return cannotAsk()
	}
	if !r.console.json {
		r.console.text.Introduce(r.doc) // any trouble with the API should not wait for the end of the watch
	}
	r.doc.AddVerify(verify.Run(ctx, s, options, func(progress verify.Progress) {
		r.console.progress(report.WatchProgress(progress))
	}))
	return nil
}

func (f *flags) proofOptions() verify.Options {
	options := f.repair.Verify
	options.Seed = rand.Uint64()
	return options
}

func (f *flags) checkProofFlags(command string) error {
	switch proof := f.repair.Verify; {
	case proof.Timeout <= 0:
		return usage(command, "--timeout must be above zero.")
	case proof.AllowLagging < 0:
		return usage(command, "--allow-lagging cannot be negative.")
	case f.minVersion < 0:
		return usage(command, "--min-version cannot be negative.")
	}
	return nil
}
