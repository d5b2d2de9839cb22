package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// commandLine is the arguments in the one order that urfave/cli reads whole: command, flags, the rest.
type commandLine struct {
	args []string
	// command has no name if none was given.
	command command
	// asksHelp is for the command's help, or without one for the program's.
	asksHelp, asksVersion bool
	// asksAll is set for the help that has every flag.
	asksAll bool
	// arguments are the words after the command that are no flags.
	arguments []string
	// options are the flags, each as "--name" or "--name=value".
	options []string
	// These are needed even to report a mistake in the others.
	json, timestamps, verbose bool
	noColour                  *bool // nil if the flag was not given
}

// arrange lets flags stand anywhere. Its errors never repeat a stray word, which could be a misplaced password.
func arrange(p program, args []string) (line commandLine, err error) {
	options, rest, err := separate(p.allFlags(), args, &line)
	line.options = options
	if len(rest) > 0 && rest[0] == "help" {
		rest = rest[1:]
		options = append(options, "--help")
	}
	isCommand := false
	if len(rest) > 0 {
		line.command, isCommand = p.find(rest[0])
	}
	asks := func(names ...string) bool {
		return slices.ContainsFunc(options, func(option string) bool {
			return slices.Contains(names, flagName(option))
		})
	}
	line.asksAll = asks("help-all")
	switch {
	case err != nil:
	case len(rest) == 0 && asks("version", "v") || len(rest) == 1 && rest[0] == "version":
		line.asksVersion = true
	case len(rest) == 0 && asks("help", "h", "help-all"):
		line.asksHelp = true
	case len(rest) == 0:
		err = usage("", "No command was given. Start with `bosh-dns-repair check`.")
	case !isCommand:
		err = usage("", "That is not a command."+didYouMean(rest[0], p.commandNames(), ""))
	case asks("help", "h", "help-all"):
		line.asksHelp = true
	default:
		line.arguments = rest[1:]
		line.args = slices.Concat([]string{programName, line.command.name}, options, []string{"--"}, rest[1:])
		err = cmp.Or(checkFlagsBelong(line.command, options), refuseMisplacedSecrets(line.command.flags, options, rest),
			refuseRepeats(line.command, options))
	}
	return line, err
}

// separate joins each flag with its value. It reads to the end even after a mistake, to find --json.
func separate(known flagSet, args []string, line *commandLine) (options, rest []string, err error) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return options, append(rest, args[i+1:]...), err
		}
		if len(arg) < 2 || arg[0] != '-' {
			rest = append(rest, arg)
			continue
		}
		f, isKnown := known.find(flagName(arg))
		_, value, hasValue := strings.Cut(arg, "=")
		switch {
		case !isKnown && err == nil:
			err = unknownFlag(arg, known)
		case !isKnown:
		case f.isSwitch:
			on, _ := strconv.ParseBool(value)
			line.noteSwitch(f.name, on || !hasValue)
		case hasValue:
		// Taking the next flag for the value would turn "--out --dry-run" into a file name, or drop a --dry-run.
		case i+1 < len(args) && (!strings.HasPrefix(args[i+1], "-") || !known.has(flagName(args[i+1]))):
			i++
			arg += "=" + args[i]
		case err == nil:
			err = usage("", "--"+f.name+" needs a value.")
		}
		options = append(options, spellOutList(f, arg))
	}
	return options, rest, err
}

// outline is the command and its flags, for sudo's log. It has no flag's value, since one may be a secret.
func (line commandLine) outline() []string {
	outline := []string{line.command.name}
	for _, option := range line.options {
		f, _ := line.command.flags.find(flagName(option))
		_, value, hasValue := strings.Cut(option, "=")
		// The last value counts.
		outline = slices.DeleteFunc(outline, func(word string) bool { return word == "--"+f.name })
		if on, _ := strconv.ParseBool(value); !f.isSwitch || on || !hasValue {
			outline = append(outline, "--"+f.name)
		}
	}
	return outline
}

func (line *commandLine) noteSwitch(name string, on bool) {
	switch name {
	case "json":
		line.json = on
	case "timestamps":
		line.timestamps = on
	case "verbose":
		line.verbose = on
	case "no-color":
		line.noColour = &on
	}
}

// spellOutList lets a list's short and long names stand on one line, which urfave/cli refuses.
func spellOutList(f flag, option string) string {
	_, value, hasValue := strings.Cut(option, "=")
	if f.isList() && hasValue && flagName(option) == f.short {
		return "--" + f.name + "=" + value
	}
	return option
}

func flagName(arg string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}

func unknownFlag(arg string, known flagSet) error {
	var names []string
	for _, f := range known {
		names = append(names, f.name)
	}
	// "-pSECRET" is a habit from the mysql client.
	shown := "--" + withoutGluedValue(flagName(arg))
	if !strings.HasPrefix(arg, "--") {
		shown = string([]rune(arg)[:2])
	}
	return usage("", "There is no flag "+shown+"."+didYouMean(flagName(arg), names, "--"))
}

func checkFlagsBelong(c command, options []string) error {
	for _, option := range options {
		if !c.flags.has(flagName(option)) {
			written, _, _ := strings.Cut(option, "=")
			return usage(c.name, written+" is not a flag of "+c.name+".")
		}
	}
	return nil
}

func refuseRepeats(c command, options []string) error {
	for _, f := range c.flags {
		if f.ifRepeated == "" {
			continue
		}
		var values []string
		for _, option := range options {
			if _, value, _ := strings.Cut(option, "="); (flagSet{f}).has(flagName(option)) {
				values = append(values, value)
			}
		}
		if len(slices.Compact(values)) > 1 {
			return usage(c.name, "--"+f.name+" was given more than once, with different values. "+f.ifRepeated)
		}
	}
	return nil
}

func didYouMean(word string, choices []string, prefix string) string {
	distance := func(choice string) int { return levenshtein.ComputeDistance(word, choice) }
	nearest := slices.MinFunc(choices, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= min(2, len(word)-1) {
		return " Did you mean " + prefix + nearest + "?"
	}
	return ""
}

func usage(command, message string) error {
	return fault.Advise(nil, fault.Usage, message, advice.Run(strings.TrimSpace("bosh-dns-repair "+command)+" --help"))
}
