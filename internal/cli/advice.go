package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
)

// givenFlag is a carried flag, and how it is to be printed.
type givenFlag struct {
	flag
	text string
}

// adviser completes the commands that the output advises.
type adviser struct {
	program program
	// command is the one that gives the advice.
	command command
	line    commandLine
	given   []givenFlag
	// sudo is what the operator's own command began with, if anything.
	sudo string
	// offline is set when the findings are from a snapshot, and so of some director that was not named.
	offline bool
}

// newAdvice takes the operator's flags, each as "--name" or "--name=value".
func newAdvice(p program, line commandLine, sudo string) (advice report.Advice) {
	a := adviser{program: p, command: line.command, line: line, sudo: sudo, offline: line.command.reads == readsNothing}
	known := p.allFlags()
	hidden := map[string]int{}
	for _, option := range line.options {
		a.offline = a.offline || flagName(option) == "snapshot"
		f, _ := known.find(flagName(option))
		if f.carried == notCarried {
			continue
		}
		written, value, hasValue := strings.Cut(option, "=")
		switch {
		case f.isSwitch || !hasValue:
			written = option
		case f.file == inputFile && value == files.StandardInput, files.IsStream(value):
			written += " " + placeholder // it has been used up
		case !f.holds.mayPrint(value):
			variable := cmp.Or(f.standIn, f.variable, "VALUE")
			hidden[variable]++
			if hidden[variable] > 1 {
				variable += "_" + strconv.Itoa(hidden[variable])
			}
			written += ` "${` + variable + `:?}"`
			advice.Unset = append(advice.Unset, variable)
		default:
			written += " " + shellquote.Join(value)
		}
		a.given = append(a.given, givenFlag{f, written})
	}
	advice.Complete = a.complete
	advice.WasRun = a.wasRun
	return advice
}

// complete takes the words after the program's name.
func (a adviser) complete(words []string) string {
	target, isCommand := a.program.find(words[0])
	needsDirector := isCommand && !needsNoDirector(target, words)
	if a.offline && needsDirector && !slices.Contains(words, "--ssh") {
		words = append(slices.Clone(words), "--ssh", "USER@DIRECTOR") // or it would go to whichever one is exported
	}
	var added []givenFlag
	for _, flag := range a.given {
		if a.belongs(flag.flag, target, words) {
			added = append(added, flag)
		}
	}
	isAdded := func(word string) bool {
		return strings.HasPrefix(word, "--") && slices.ContainsFunc(added, func(f givenFlag) bool {
			return f.name == flagName(word)
		})
	}
	line := []string{programName}
	for i := 0; i < len(words); i++ {
		// The operator's own files take the place of "--records FILE".
		if isAdded(words[i]) && i+1 < len(words) && words[i+1] == placeholder {
			i++
			continue
		}
		word := words[i]
		if files.IsStream(word) {
			word = placeholder
		}
		line = append(line, shellquote.Join(word))
	}
	for _, flag := range added {
		line = append(line, flag.text)
	}
	if a.sudo != "" && needsDirector && !slices.Contains(words, "--ssh") {
		line = append([]string{a.sudo}, line...)
	}
	return strings.Join(line, " ")
}

// wasRun reports whether the words, once complete, would do what the operator's own command did.
func (a adviser) wasRun(words []string) bool {
	advised, err := arrange(a.program, words)
	if err != nil || advised.command.name != a.command.name || !slices.Equal(advised.arguments, a.line.arguments) {
		return false
	}
	isNew := func(option string) bool { return !slices.Contains(a.line.options, option) }
	isDropped := func(option string) bool {
		f, _ := a.command.flags.find(flagName(option))
		isCarried := f.carried != notCarried && a.belongs(f, a.command, words)
		return !f.isAboutOutput && !isCarried && !slices.Contains(advised.options, option)
	}
	return !slices.ContainsFunc(advised.options, isNew) && !slices.ContainsFunc(a.line.options, isDropped)
}

const placeholder = "FILE"

func (a adviser) belongs(f flag, target command, words []string) bool {
	at := slices.Index(words, "--"+f.name)
	switch {
	case !target.flags.has(f.name):
		return false
	case needsNoDirector(target, words):
		return f.carried == toJudgement && slices.Contains(words, "--snapshot")
	case f.carried == toDirectRoute && slices.Contains(words, "--ssh"):
		return false
	case at >= 0:
		return at+1 < len(words) && words[at+1] == placeholder
	case target.reads == readsJournal:
		return f.carried == toJournal
	case f.carried == untilRepaired:
		return !slices.Contains(words, "--plan") && (!a.command.repairs || target.repairs)
	}
	return true
}

func needsNoDirector(target command, words []string) bool {
	return target.reads == readsNothing || slices.Contains(words, "--help") || slices.Contains(words, "--snapshot")
}
