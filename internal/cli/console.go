package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/remote"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

func ownSurroundings() Surroundings {
	return Surroundings{
		Environment: os.Environ(),
		Stdout:      os.Stdout,
		Stderr:      os.Stderr,
		ReadLine: func() string {
			line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
			return line
		},
		columns: func() int {
			columns, _, _ := term.GetSize(int(os.Stderr.Fd()))
			return columns
		},
		Screen: remote.Screen{
			Stdin:  term.IsTerminal(int(os.Stdin.Fd())),
			Stdout: term.IsTerminal(int(os.Stdout.Fd())),
			Stderr: term.IsTerminal(int(os.Stderr.Fd())),
		},
	}
}

// console sends results to stdout, and progress, questions and errors to stderr.
type console struct {
	Surroundings
	stdinIsTerminal bool
	// output is stdout, with the first error that writing to it met.
	output *relay
	json   bool
	text   report.Text
	// live is set when a line on stderr can be rewritten.
	live bool
	// shown is the progress on show, or off a terminal the last that was printed.
	shown report.Progress
}

func newConsole(line commandLine, to Surroundings) *console {
	dumb := to.Environment.get("TERM") == "dumb"
	colour := to.Environment.get("NO_COLOR") == "" && !dumb
	if line.noColour != nil {
		colour = !*line.noColour && !dumb
	}
	c := &console{Surroundings: to, stdinIsTerminal: to.Screen.Stdin}
	c.json = line.json || line.command.alwaysJSON
	c.live = to.Screen.Stderr && !dumb
	c.output = &relay{to: to.Stdout}
	c.text.Page = report.Page{Out: c.output, Colour: colour && to.Screen.Stdout}
	c.text.Errors = report.Page{Out: to.Stderr, Colour: colour && to.Screen.Stderr}
	c.text.Verbose = line.verbose
	if line.timestamps {
		c.text.Stamp = func() string { return time.Now().UTC().Format(time.RFC3339) + " " }
		c.text.Errors.Stamp = c.text.Stamp
	}
	if c.json {
		c.text.Page = c.text.Errors // used only to preview a plan before a question
	}
	return c
}

// screen has the terminal's width as it is now.
func (c *console) screen() remote.Screen {
	screen := c.Screen
	if c.columns != nil {
		screen.Columns = c.columns()
	}
	return screen
}

// progress rewrites one line on a terminal. Elsewhere it prints each new topic once.
func (c *console) progress(now report.Progress) {
	switch {
	case c.live && now != c.shown:
		columns := c.screen().Columns
		if columns <= 1 {
			columns = 80
		}
		fmt.Fprintf(c.Stderr, "\r\x1b[K%.*s", columns-1, report.Escape(now.Topic+now.Detail))
	case !c.live && now.Topic != c.shown.Topic && !c.json:
		c.text.Errors.Status(now.Topic)
	}
	c.shown = now
}

func (c *console) clearProgress() {
	if c.live && c.shown != (report.Progress{}) {
		fmt.Fprint(c.Stderr, "\r\x1b[K")
	}
	c.shown = report.Progress{}
}

func cannotAsk() error {
	return fault.New(fault.Refused, "This command makes changes, but there is no terminal to confirm them on.",
		"Add -n to continue without a question.")
}

func (c *console) ask(ctx context.Context, question string) error {
	if !c.stdinIsTerminal {
		return cannotAsk()
	}
	fmt.Fprintf(c.Stderr, "\n%s [yN]: ", report.Escape(question))
	answer := make(chan string, 1)
	go func() { answer <- strings.ToLower(strings.TrimSpace(c.ReadLine())) }()
	select {
	case <-ctx.Done():
		return fault.Interruption()
	case word := <-answer:
		if word == "y" || word == "yes" {
			return nil
		}
	}
	return fault.New(fault.Refused, "Stopped at your request.", "Run the command again when you are ready.")
}

// finish prints what is left of the document, and returns the exit code.
func (c *console) finish(doc *report.Document) int {
	c.clearProgress()
	if !c.json {
		c.text.Finish(doc)
		return c.exitCode(doc, nil)
	}
	if doc.Error != nil {
		fmt.Fprintln(c.Stderr, doc.ErrorLine())
	}
	return c.exitCode(doc, doc.WriteJSON(c.output))
}

// exitCode is 1 when the output was lost, unless that would deny a change.
func (c *console) exitCode(doc *report.Document, encodeErr error) int {
	lost := cmp.Or(c.output.finish(), encodeErr)
	if lost == nil {
		return doc.ExitCode
	}
	fmt.Fprintf(c.Stderr, "Cannot write the output: %v. Check the disk or the pipe.\n", lost)
	if doc.Changed == store.None {
		return report.ExitCode(fault.Failed)
	}
	return doc.ExitCode
}
