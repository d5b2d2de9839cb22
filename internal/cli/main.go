// Package cli is the command line: flags in, one report and one exit code out.
package cli

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

// run is one invocation.
type run struct {
	flags   flags
	console *console
	doc     *report.Document
	// ran is false when only help or the version was asked for.
	ran bool
}

// Main runs the command line and returns its exit code.
func Main(version string, args []string) int {
	// A dropped SSH session sends SIGHUP, and should tidy up like Ctrl-C. Under nohup it stays ignored.
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	// A reader that goes away, such as `head`, must not kill a repair between its steps.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	r := &run{doc: report.NewDocument()}
	app := r.app(cmp.Or(version, moduleVersion()))
	line, err := arrange(app, args)
	r.doc.Command, r.console = line.command, newConsole(line.json || line.command == "snapshot", line.noColour)
	if err == nil {
		err = app.RunContext(ctx, line.args)
	}
	if err == nil && !r.ran {
		return int(fault.OK)
	}
	if err != nil {
		if ctx.Err() != nil && fault.Is(err, fault.Failed) {
			err = fault.Interruption()
		}
		r.doc.Fail(err)
	}
	return int(r.console.finish(r.doc))
}

// moduleVersion is what `go install` stamps.
func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
