package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

// console sends results to stdout, and progress, questions and errors to stderr.
type console struct {
	json bool
	text report.Text
	// status is the progress line on show, or off a terminal the last one printed.
	status string
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func newConsole(line commandLine) *console {
	json, noColour := line.json || line.command == "snapshot", line.noColour
	page := func(file *os.File) report.Page {
		return report.Page{Out: file, Colour: isTerminal(file) && !noColour && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
	}
	c := &console{json: json, text: report.Text{Page: page(os.Stdout), Errors: page(os.Stderr)}}
	if json {
		c.text.Page = page(os.Stderr) // used only to preview a plan before a question
	}
	return c
}

func isLive() bool { return isTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" }

// progress rewrites one line on a terminal. Elsewhere it prints each new kind of message once, without its countdown.
func (c *console) progress(text string) {
	text = report.Escape(text)
	if isLive() {
		columns, _, err := term.GetSize(int(os.Stderr.Fd()))
		if err != nil || columns <= 1 {
			columns = 80
		}
		if text != c.status {
			fmt.Fprintf(os.Stderr, "\r\x1b[K%.*s", columns-1, text)
		}
		c.status = text
		return
	}
	text, _, _ = strings.Cut(text, " (")
	text, _, _ = strings.Cut(text, ":")
	if text != c.status && !c.json {
		fmt.Fprintf(os.Stderr, "\n%s...\n", text)
	}
	c.status = text
}

func (c *console) clearProgress() {
	if isLive() && c.status != "" {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	c.status = ""
}

func canAsk() bool { return isTerminal(os.Stdin) }

func cannotAsk() error {
	return fault.New(fault.Refused, "This would write to the director's database, and there is no terminal to ask on.",
		"Add -n to go ahead without being asked.")
}

func (c *console) ask(ctx context.Context) error {
	if !canAsk() {
		return cannotAsk()
	}
	fmt.Fprint(os.Stderr, "\nContinue? [yN]: ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // end of input is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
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

func (c *console) finish(doc *report.Document) int {
	c.clearProgress()
	if !c.json {
		c.text.Finish(doc)
		return doc.ExitCode
	}
	if doc.Error != nil {
		fmt.Fprintln(os.Stderr, report.Escape(doc.Error.Message+" "+doc.Error.Hint))
	}
	if err := doc.WriteJSON(os.Stdout); err != nil {
		fmt.Fprintf(os.Stderr, "Cannot write the output: %v. Check the disk or the pipe.\n", err)
		if doc.Changed == repair.No {
			return report.ExitCode(fault.Failed)
		}
	}
	return doc.ExitCode
}
