// Package cli is the command line: flags in, one report and one exit code out.
package cli

import (
	"cmp"
	"context"
	"os"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

// run is one invocation.
type run struct {
	flags   flags
	console *console
	doc     *report.Document
	// advise makes the advice, as if those options had been typed too.
	advise func(options ...string) report.Advice
	// ran is false when only help or the version was asked for.
	ran bool
	// tidiesUp is set once the run has to, and will, end by itself after a signal.
	tidiesUp atomic.Bool
	// typed is the command line, which --ssh passes on. relayedCode is set once the director has run it.
	typed       []string
	relayedCode *int
}

// A director VM has little memory to spare. Past this much, garbage is collected sooner; nothing fails.
const softMemoryLimit = 120 << 20

// Main runs the command line and returns its exit code.
func Main(version string, args []string) int {
	version = cmp.Or(version, moduleVersion())
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	code, isHelper := helperMain(version, args)
	if isHelper {
		return code
	}
	return execute(context.Background(), version, args, ownStreams())
}

func execute(ctx context.Context, version string, args []string, to streams) int {
	r := &run{doc: report.NewDocument(), typed: args}
	app := r.app(version)
	line, err := arrange(app, args)
	r.doc.Command = line.command
	r.doc.ToolVersion = version
	sudo := sudoPrefix()
	if to.far != nil {
		sudo = "" // that is how --ssh became root, and not what the operator typed
	}
	r.advise = func(options ...string) report.Advice {
		fuller := line
		fuller.options = slices.Concat(line.options, options)
		return newAdvice(app, fuller, sudo)
	}
	r.doc.Advice = r.advise()
	r.console = newConsole(line, to)
	app.Writer = r.console.output
	app.ErrWriter = to.stderr
	ctx = r.catchSignals(ctx, line, version)
	if err == nil {
		err = app.RunContext(ctx, line.args)
	}
	r.tidiesUp.Store(true)
	if r.relayedCode != nil {
		return *r.relayedCode
	}
	if err == nil && !r.ran {
		return r.console.exitCode(r.doc, nil)
	}
	if err != nil {
		if ctx.Err() != nil && fault.Is(err, fault.Failed) {
			err = fault.Interruption()
		}
		r.doc.Fail(err)
	}
	return r.console.finish(r.doc)
}

// moduleVersion is what `go install` stamps.
func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
