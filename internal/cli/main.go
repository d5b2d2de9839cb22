// Package cli is the command line: flags in, one report and one exit code out.
package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/remote"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

// Surroundings are what a run takes from the process around it.
type Surroundings struct {
	Environment    Environment
	Stdout, Stderr io.Writer
	// ReadLine returns the next line typed, or "" at the end of input. It is called only if Screen.Stdin is set.
	ReadLine func() string
	// Screen says which streams are terminals.
	Screen remote.Screen

	// columns returns the width that stderr's terminal has now, where that can change.
	columns func() int
	// far is set when the operator is at the other end of --ssh.
	far *farSide
}

// run is one invocation.
type run struct {
	version string
	env     Environment
	flags   flags
	program program
	// typed is the command line, which --ssh passes on. line is that put in order, unless it has a mistake.
	typed   []string
	line    commandLine
	mistake error

	console *console
	doc     *report.Document
	// tidiesUp is set once the run has to, and will, end by itself after a signal.
	tidiesUp atomic.Bool
	// relayedCode is set once the director has run the command, under --ssh.
	relayedCode *int
}

// A director VM has little memory to spare. Past this much, garbage is collected sooner; nothing fails.
const softMemoryLimit = 120 << 20

// Main runs the command line as a whole process, and returns its exit code.
func Main(version string, args []string) int {
	version = cmp.Or(version, moduleVersion())
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	code, isHelper := helperMain(version, args)
	if isHelper {
		return code
	}
	r := newRun(version, args, ownSurroundings())
	return r.execute(r.catchSignals(context.Background()))
}

// Run is Main for a caller that shares the process, such as a test. Ending ctx stands for Ctrl-C.
func Run(ctx context.Context, version string, args []string, around Surroundings) int {
	return newRun(version, args, around).execute(ctx)
}

func newRun(version string, args []string, around Surroundings) *run {
	r := &run{version: version, env: around.Environment, typed: args}
	r.program = r.newProgram()
	r.line, r.mistake = arrange(r.program, args)
	r.console = newConsole(r.line, around)
	r.doc = r.newDocument()
	r.doc.Advice = r.advise()
	return r
}

func (r *run) newDocument() *report.Document {
	doc := report.NewDocument()
	doc.Command = r.line.command.name
	doc.ToolVersion = r.version
	return doc
}

// advise makes the advice, as if those options had been typed too.
func (r *run) advise(options ...string) report.Advice {
	fuller := r.line
	fuller.options = slices.Concat(r.line.options, options)
	sudo := r.env.sudoPrefix()
	if r.console.far != nil {
		sudo = "" // that is how --ssh became root, and not what the operator typed
	}
	return newAdvice(r.program, fuller, sudo)
}

func (r *run) execute(ctx context.Context) int {
	app := r.app(r.program)
	app.Writer = r.console.output
	app.ErrWriter = r.console.Stderr
	err := r.mistake
	switch {
	case r.line.asksVersion:
		return r.print(programName + " version " + r.version + "\n")
	case r.line.asksHelp:
		return r.print(helpPage(r.program, r.line.command, r.line.asksAll))
	case err == nil:
		err = app.RunContext(ctx, r.line.args)
	}
	r.tidiesUp.Store(true)
	if r.relayedCode != nil {
		return *r.relayedCode
	}
	if err != nil {
		if ctx.Err() != nil && fault.Is(err, fault.Failed) {
			err = fault.Interruption()
		}
		r.doc.Fail(err)
	}
	return r.console.finish(r.doc)
}

func (r *run) print(text string) int {
	_, _ = io.WriteString(r.console.output, text) // the console keeps the error
	return r.console.exitCode(r.doc, nil)
}

// moduleVersion is what `go install` stamps.
func moduleVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
