package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/urfave/cli/v2"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// commandLine is the arguments in the one order that urfave/cli reads whole: command, flags, the rest.
type commandLine struct {
	args    []string
	command string
	// options are the flags, each as "--name" or "--name=value".
	options []string
	// These are needed even to report a mistake in the others.
	json, timestamps bool
	noColour         *bool // nil if the flag was not given
}

// arrange lets flags stand anywhere. Its errors never repeat a stray word, which could be a misplaced password.
func arrange(app *cli.App, args []string) (line commandLine, err error) {
	options, rest, err := separate(app, args, &line)
	line.options = options
	if len(rest) > 0 && rest[0] == "help" {
		rest = rest[1:]
		options = append(options, "--help")
	}
	var command *cli.Command
	if len(rest) > 0 {
		command = app.Command(rest[0])
	}
	if command != nil {
		line.command = command.Name
	}
	asks := func(names ...string) bool {
		return slices.ContainsFunc(options, func(option string) bool {
			return slices.Contains(names, flagName(option))
		})
	}
	switch {
	case err != nil:
	case len(rest) == 0 && asks("version", "v") || len(rest) == 1 && rest[0] == "version":
		line.args = []string{app.Name, "--version"}
	case len(rest) == 0 && asks("help", "h"):
		line.args = []string{app.Name, "--help"}
	case len(rest) == 0:
		err = usage("", "No command was given. Start with `bosh-dns-repair check`.")
	case command == nil:
		err = usage("", "That is not a command."+didYouMean(rest[0], commandNames(app), ""))
	case asks("help", "h"):
		line.args = []string{app.Name, "help", command.Name}
	default:
		line.args = slices.Concat([]string{app.Name, command.Name}, options, []string{"--"}, rest[1:])
		err = cmp.Or(checkFlagsBelong(command, options), refuseMisplacedSecrets(options, rest), refuseSecondPlan(options))
	}
	return line, err
}

// separate joins each flag with its value. It reads to the end even after a mistake, to find --json.
func separate(app *cli.App, args []string, line *commandLine) (options, rest []string, err error) {
	known := allFlags(app)
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			return options, append(rest, args[i+1:]...), err
		}
		if len(arg) < 2 || arg[0] != '-' {
			rest = append(rest, arg)
			continue
		}
		name := flagName(arg)
		flag := findFlag(known, name)
		_, isSwitch := flag.(*cli.BoolFlag)
		_, value, hasValue := strings.Cut(arg, "=")
		switch {
		case flag == nil && err == nil:
			err = unknownFlag(arg, known)
		case flag == nil:
		case isSwitch:
			on, _ := strconv.ParseBool(value)
			line.noteSwitch(name, on || !hasValue)
		case hasValue:
		// Taking the next flag for the value would turn "--out --dry-run" into a file name, or drop a --dry-run.
		case i+1 < len(args) && (!strings.HasPrefix(args[i+1], "-") || findFlag(known, flagName(args[i+1])) == nil):
			i++
			arg += "=" + args[i]
		case err == nil:
			err = usage("", "--"+flag.Names()[0]+" needs a value.")
		}
		options = append(options, spellOutDeployment(arg))
	}
	return options, rest, err
}

func (line *commandLine) noteSwitch(name string, on bool) {
	switch name {
	case "json":
		line.json = on
	case "timestamps":
		line.timestamps = on
	case "no-color":
		line.noColour = &on
	}
}

func allFlags(app *cli.App) []cli.Flag {
	known := slices.Concat(app.Flags, []cli.Flag{cli.HelpFlag, cli.VersionFlag})
	for _, command := range app.Commands {
		known = append(known, command.Flags...)
	}
	return known
}

func flagName(arg string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}

func findFlag(flags []cli.Flag, name string) cli.Flag {
	for _, flag := range flags {
		if slices.Contains(flag.Names(), name) {
			return flag
		}
	}
	return nil
}

func unknownFlag(arg string, known []cli.Flag) error {
	var names []string
	for _, flag := range known {
		names = append(names, flag.Names()[0])
	}
	// "-pSECRET" is a habit from the mysql client.
	shown := "--" + withoutGluedValue(flagName(arg))
	if !strings.HasPrefix(arg, "--") {
		shown = string([]rune(arg)[:2])
	}
	return usage("", "There is no flag "+shown+"."+didYouMean(flagName(arg), names, "--"))
}

func checkFlagsBelong(command *cli.Command, options []string) error {
	for _, option := range options {
		if findFlag(command.Flags, flagName(option)) == nil {
			written, _, _ := strings.Cut(option, "=")
			return usage(command.Name, written+" is not a flag of "+command.Name+".")
		}
	}
	return nil
}

// refuseSecondPlan keeps a run that applied only the last plan from passing for one that applied them all.
func refuseSecondPlan(options []string) error {
	plans := slices.DeleteFunc(slices.Clone(options), func(option string) bool { return flagName(option) != "plan" })
	if len(slices.Compact(plans)) > 1 {
		return usage("repair", "--plan names more than one file, and a run applies one plan.")
	}
	return nil
}

func commandNames(app *cli.App) (names []string) {
	for _, command := range app.Commands {
		names = append(names, command.Name)
	}
	return names
}

func didYouMean(word string, choices []string, prefix string) string {
	distance := func(choice string) int { return levenshtein.ComputeDistance(word, choice) }
	nearest := slices.MinFunc(choices, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= 2 && len(word) > 2 {
		return " Did you mean " + prefix + nearest + "?"
	}
	return ""
}

func usage(command, message string) error {
	return fault.Advise(nil, fault.Usage, message, advice.Run(strings.TrimSpace("bosh-dns-repair "+command)+" --help"))
}
