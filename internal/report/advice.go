package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const program = "bosh-dns-repair"

// Advice makes the commands in the output work when pasted, by giving them the flags that the operator gave.
// A command that starts with sudo is meant for another machine, and is left as it is.
type Advice struct {
	// Complete takes the words after the program's name, and returns the whole command. It may be nil.
	Complete func(words []string) string
	// Unset are the variables that stand in completed commands for secrets, which are never printed.
	Unset []string
}

func (a Advice) apply(text string) string {
	if a.Complete == nil {
		return text
	}
	return mapCommands(text, func(command string) string {
		if words, err := shellquote.Split(command); err == nil && len(words) > 1 && words[0] == program {
			return a.Complete(words[1:])
		}
		return command
	})
}

// quotedCommand must end a word, since Ruby's errors, which we quote, open a `name' with a backtick and never close it.
var quotedCommand = regexp.MustCompile("`[^`]+`\\B")

// mapCommands rewrites each `command` in text.
func mapCommands(text string, rewrite func(command string) string) string {
	return quotedCommand.ReplaceAllStringFunc(text, func(quoted string) string {
		return "`" + rewrite(strings.Trim(quoted, "`")) + "`"
	})
}

// footnote says which variables the closing advice needs.
func (a Advice) footnote(next string) string {
	completed := a.apply(next)
	needed := slices.DeleteFunc(slices.Clone(a.Unset), func(name string) bool {
		return !strings.Contains(completed, name)
	})
	if len(needed) == 0 {
		return ""
	}
	return " First set " + words.List(needed) + " to what you gave, which holds a secret and is not repeated."
}

// advised returns a copy whose advice is complete.
func (d Document) advised() Document {
	advice := d.Advice
	d.Next = advice.apply(d.Next + advice.footnote(d.Next))
	d.Findings = slices.Clone(d.Findings)
	for i := range d.Findings {
		d.Findings[i].Next = advice.apply(d.Findings[i].Next)
	}
	d.Warnings = slices.Clone(d.Warnings)
	for i := range d.Warnings {
		d.Warnings[i] = advice.apply(d.Warnings[i])
	}
	if d.Error != nil {
		d.Error = new(*d.Error)
		d.Error.Hint = d.Next
	}
	if d.Verification != nil {
		d.Verification = new(*d.Verification)
		d.Verification.Next = advice.apply(d.Verification.Next)
	}
	if d.Trace != nil {
		d.Trace = new(*d.Trace)
		d.Trace.Next = advice.apply(d.Trace.Next)
	}
	return d
}

// ErrorLine is the error and its advice on one line, for stderr beside a JSON document.
func (d Document) ErrorLine() string { return Escape(d.Error.Message + " " + d.advised().Error.Hint) }
