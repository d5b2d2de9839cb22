package cli

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"
)

// flag is all that is known of one flag. A constructor below gives it a type and a destination.
type flag struct {
	name, short, usage string
	// group is set for an everyday flag, which --help lists under that title. The others are in --help-all.
	group group
	// isAboutOutput is set if the flag changes only how the command talks, and not what it does.
	isAboutOutput bool

	// variable gives the value when the flag does not. The help names it, and never prints what it holds.
	variable string
	// variableTravels sends the variable to the director under --ssh. Logins travel apart, and proxies stay behind.
	variableTravels bool

	// carried says which advised commands repeat the flag.
	carried carriedTo
	// holds says what kind of secret may be in the value.
	holds content
	// standIn is the variable that advice prints in place of a secret, if the flag has none of its own.
	standIn string

	// file is set if the value names a file on the operator's machine, which --ssh then has to fetch or write there.
	file fileUse
	// mayBeEmpty is for the few flags where an unset shell variable can do no harm.
	mayBeEmpty bool
	// needsSSH refuses the flag without --ssh.
	needsSSH bool
	// ifRepeated is the reason for refusing two different values. Without it the last one counts.
	ifRepeated string

	// The constructors set the rest.
	parser cli.Flag
	// takes says what a bad value should have been.
	takes    string
	isSwitch bool
	// fallBack is given the variable's value, and whether the flag was typed. It reports whether it took the value.
	fallBack func(value string, typed bool) bool
}

// carriedTo is why advice repeats a flag. Without it, the advised command would look at another director, or miss the
// finding that it is about.
type carriedTo int

const (
	notCarried carriedTo = iota
	// toDirector goes to every command that looks at the director.
	toDirector
	// toJournal also goes to those that read only the journal.
	toJournal
	// toJudgement also goes to the check of a snapshot.
	toJudgement
	// toDirectRoute is dropped where the advice is to use --ssh.
	toDirectRoute
	// untilRepaired says what VMs hold, which a repair changes and a saved plan has inside it.
	untilRepaired
)

type fileUse int

const (
	noFile fileUse = iota
	inputFile
	outputFile
)

func (f flag) aliases() []string { return strings.Fields(f.short) }

func (f flag) help() string {
	if f.variable == "" {
		return f.usage
	}
	return f.usage + " ($" + f.variable + ")"
}

// text has the destination's value as its default.
func text(into *string, f flag) flag {
	f.parser = &cli.StringFlag{Name: f.name, Aliases: f.aliases(), Usage: f.help(), Value: *into, Destination: into}
	f.fallBack = func(value string, _ bool) bool {
		if *into != "" {
			return false
		}
		*into = value
		return true
	}
	return f
}

func list(into *cli.StringSlice, f flag) flag {
	f.parser = &cli.StringSliceFlag{
		Name: f.name, Aliases: f.aliases(), Usage: f.help(), Destination: into, KeepSpace: true,
	}
	return f
}

// toggle has no destination if it is needed before the flags are parsed, as those of commandLine are.
func toggle(into *bool, f flag) flag {
	f.parser = &cli.BoolFlag{
		Name: f.name, Aliases: f.aliases(), Usage: f.help(), Destination: into, DisableDefaultText: true,
	}
	f.takes = "true or false, or no value"
	f.isSwitch = true
	f.fallBack = func(value string, typed bool) bool {
		if typed || into == nil {
			return false
		}
		*into, _ = strconv.ParseBool(value)
		return true
	}
	return f
}

func duration(into *time.Duration, standard time.Duration, f flag) flag {
	f.parser = &cli.DurationFlag{Name: f.name, Usage: f.help(), Value: standard, Destination: into}
	f.takes = "a duration in s, m or h, such as 30s or 24h"
	return f
}

func count(into *int, f flag) flag {
	f.parser = &cli.IntFlag{Name: f.name, Usage: f.help(), Destination: into}
	f.takes = "a whole number"
	return f
}

func blobVersion(into *int64, f flag) flag {
	f.parser = &cli.Int64Flag{Name: f.name, Usage: f.help(), Base: 10, Destination: into, DefaultText: "none"}
	f.takes = "a whole number"
	return f
}

func (f flag) isList() bool {
	_, isList := f.parser.(*cli.StringSliceFlag)
	return isList
}

// values returns what was typed for a flag that takes text.
func (f flag) values(given *cli.Context) []string {
	if !given.IsSet(f.name) {
		return nil
	}
	if f.isList() {
		return given.StringSlice(f.name)
	}
	return []string{given.String(f.name)}
}

type flagSet []flag

// find takes a long or a short name.
func (s flagSet) find(name string) (flag, bool) {
	at := slices.IndexFunc(s, func(f flag) bool { return name == f.name || name == f.short && name != "" })
	if at < 0 {
		return flag{}, false
	}
	return s[at], true
}

func (s flagSet) has(name string) bool {
	_, found := s.find(name)
	return found
}

func (s flagSet) parsers() (parsers []cli.Flag) {
	for _, f := range s {
		parsers = append(parsers, f.parser)
	}
	return parsers
}
