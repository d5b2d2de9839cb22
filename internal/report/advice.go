package report

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const program = "bosh-dns-repair"

// Advice makes the commands in the output work when pasted, by giving them the flags that the operator gave.
// A command that starts with sudo is meant for another machine, and is left as it is.
type Advice struct {
	// Complete takes the words after the program's name, and returns the whole command. It may be nil.
	Complete func(words []string) string
	// WasRun takes the same words, and reports whether they would repeat the operator's own command. It may be nil.
	WasRun func(words []string) bool
	// Unset are the variables that stand in completed commands for secrets, which are never printed.
	Unset []string
}

func (a Advice) apply(next advice.Advice) advice.Advice {
	if a.Complete == nil {
		return next
	}
	return a.withoutRepeat(next).Rewrite(func(command string) string {
		if words := ownWords(command); words != nil {
			return a.Complete(words)
		}
		return command
	})
}

// ownWords returns the words after this program's name, or nil for a command of another.
func ownWords(command string) []string {
	words, err := shellquote.Split(command)
	if err != nil || len(words) < 2 || words[0] != program {
		return nil
	}
	return words[1:]
}

func isOwn(command, verb string) bool {
	words := ownWords(command)
	return words != nil && words[0] == verb
}

var afterDeadEnd = advice.Say("Start with the reasons above. For a support case, save the output of ").
	Command(program + " snapshot").Say(".")

// withoutRepeat keeps the operator from going round in a circle. The same command helps only after something else.
func (a Advice) withoutRepeat(next advice.Advice) advice.Advice {
	for _, command := range next.Commands {
		words := ownWords(command)
		switch {
		case words == nil || a.WasRun == nil || !a.WasRun(words):
		case next.StartsWith(command):
			return afterDeadEnd
		default:
			next = next.Again(command)
		}
	}
	return next
}

// closing completes the last line of a run, and says which variables it needs.
func (a Advice) closing(next advice.Advice) advice.Advice {
	completed := a.apply(next)
	needed := slices.DeleteFunc(slices.Clone(a.Unset), func(name string) bool {
		return !slices.ContainsFunc(completed.Commands, func(command string) bool { return strings.Contains(command, name) })
	})
	if len(needed) == 0 {
		return completed
	}
	return completed.Say(" First set " + words.List(needed) + " to what you gave, which contains a secret and is not printed.")
}

// complete returns a copy of the findings whose advice is complete.
func (a Advice) complete(findings []dnsblob.Finding) []dnsblob.Finding {
	findings = slices.Clone(findings)
	for i, finding := range findings {
		next := a.apply(check.Next(finding))
		findings[i].Next = next.Text
		findings[i].Commands = next.Commands
	}
	return findings
}

// advised returns a copy whose advice is complete.
func (d Document) advised() Document {
	d.Next = d.Advice.closing(d.Next)
	d.Findings = d.Advice.complete(d.Findings)
	if d.Error != nil {
		d.Error = new(*d.Error)
		d.Error.Hint = d.Next.Text
	}
	if d.Verification != nil {
		d.Verification = new(*d.Verification)
		d.Verification.Next = d.Advice.apply(d.Verification.Next)
	}
	if d.Trace != nil {
		d.Trace = new(*d.Trace)
		d.Trace.Next = d.Advice.apply(d.Trace.Next)
	}
	return d
}

// ErrorLine is the error and its advice on one line, for stderr beside a JSON document.
func (d Document) ErrorLine() string { return Escape(d.Error.Message + " " + d.advised().Error.Hint) }
