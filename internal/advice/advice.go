// Package advice is a next step for the operator, put together from words and commands, so that no command has to be
// found in a sentence again.
package advice

import (
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// Advice is a text, and the commands that stand in it between backticks. Its methods return copies.
type Advice struct {
	Text     string
	Commands []string
}

// Say starts with words.
func Say(text string) Advice { return Advice{Text: text} }

// Run is the sentence that advises just these commands.
func Run(commands ...string) Advice { return Say("Run ").Command(commands...).Say(".") }

// Bosh spells a bosh command for a deployment.
func Bosh(deployment string, args ...string) string {
	return shellquote.Join(append([]string{"bosh", "-d", deployment}, args...)...)
}

// Say goes on with words.
func (a Advice) Say(text string) Advice {
	a.Text += text
	return a
}

// Command goes on with commands, as a list that is never cut short.
func (a Advice) Command(commands ...string) Advice {
	for i, command := range commands {
		switch {
		case i == 0:
		case i == len(commands)-1:
			a.Text += " and "
		default:
			a.Text += ", "
		}
		a.Text += quoted(command)
	}
	return a.having(commands)
}

// Then goes on with another sentence. Either may be empty.
func (a Advice) Then(next Advice) Advice {
	a.Text = strings.TrimSpace(a.Text + " " + next.Text)
	return a.having(next.Commands)
}

// Or returns other if a says nothing.
func (a Advice) Or(other Advice) Advice {
	if a.Text == "" {
		return other
	}
	return a
}

// Rewrite puts another command in the place of each.
func (a Advice) Rewrite(change func(command string) string) Advice {
	var pairs []string
	changed := slices.Clone(a.Commands)
	for i, command := range a.Commands {
		changed[i] = change(command)
		pairs = append(pairs, quoted(command), quoted(changed[i]))
	}
	return Advice{Text: strings.NewReplacer(pairs...).Replace(a.Text), Commands: changed}
}

// Again says "this command again" in the place of one of the commands.
func (a Advice) Again(command string) Advice {
	const instead = "this command again"
	return Advice{
		Text:     strings.NewReplacer(quoted(command)+" again", instead, quoted(command), instead).Replace(a.Text),
		Commands: slices.DeleteFunc(slices.Clone(a.Commands), func(other string) bool { return other == command }),
	}
}

// StartsWith reports whether the command is to be run with nothing done before it.
func (a Advice) StartsWith(command string) bool {
	return strings.HasPrefix(a.Text, "Run "+quoted(command))
}

// MarshalText gives JSON the text alone.
func (a Advice) MarshalText() ([]byte, error) { return []byte(a.Text), nil }

func (a Advice) having(commands []string) Advice {
	for _, command := range commands {
		if !slices.Contains(a.Commands, command) {
			a.Commands = append(slices.Clip(a.Commands), command)
		}
	}
	return a
}

func quoted(command string) string { return "`" + command + "`" }
