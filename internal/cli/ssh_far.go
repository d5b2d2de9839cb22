package cli

import (
	"context"
	"os"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/remote"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// farSide is a run on the director, for an operator at the other end of --ssh.
type farSide struct {
	login remote.Login
	// doc is the run's, once its command has begun.
	doc *report.Document
}

// helperMain runs the commands that --ssh gives to this same program.
func helperMain(version string, args []string) (code int, isHelper bool) {
	switch {
	case len(args) > 0 && args[0] == remote.FarSideCommand:
		return remote.Serve(version, func(ctx context.Context, far *remote.Far) remote.Answer {
			return farMain(ctx, version, far)
		}), true
	case len(args) == 3 && args[0] == remote.HopCommand:
		return remote.Hop(args[1], args[2]), true
	}
	return 0, false
}

func farMain(ctx context.Context, version string, far *remote.Far) remote.Answer {
	far.AdoptEnvironment()
	// The journal names the person behind sudo. A login such as bbr is shared, so that is the operator.
	_ = os.Setenv("SUDO_USER", far.Operator+" via "+os.Getenv("SUDO_USER"))
	files.Redirect(far)
	side := &farSide{login: far.Login}
	console := far.Console()
	r := newRun(version, far.Args, Surroundings{
		Environment: os.Environ(), Stdout: console.Stdout, Stderr: console.Stderr, ReadLine: console.ReadLine,
		Screen: far.Screen, far: side,
	})
	code := r.execute(r.catchSignals(ctx))
	return remote.Answer{ExitCode: code, Changed: side.doc != nil && side.doc.Changed != store.None}
}

// begin readies the run for its command.
func (side *farSide) begin(r *run) (err error) {
	side.doc = r.doc
	r.tidiesUp.Store(true) // its input comes by the link, and a wait for that gives way to an interrupt
	r.flags.where.API, err = side.login.Unpack(r.flags.where.API)
	return err
}
