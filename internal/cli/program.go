package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

const programName = "bosh-dns-repair"

// program is the commands and the flags of one run, which hold its values.
type program struct {
	common   flagSet
	commands []command
}

func (r *run) newProgram() program {
	p := program{common: r.flags.common(), commands: r.commands()}
	for i, c := range p.commands {
		p.commands[i].flags = slices.Concat(c.flags, p.common)
	}
	return p
}

func (p program) find(name string) (command, bool) {
	at := slices.IndexFunc(p.commands, func(c command) bool { return c.name == name })
	if at < 0 {
		return command{}, false
	}
	return p.commands[at], true
}

func (p program) commandNames() (names []string) {
	for _, c := range p.commands {
		names = append(names, c.name)
	}
	return names
}

func (p program) allFlags() flagSet {
	known := append(slices.Clone(p.common),
		flag{name: "help", short: "h", isSwitch: true},
		flag{name: "help-all", isSwitch: true},
		flag{name: "version", short: "v", isSwitch: true})
	for _, c := range p.commands {
		known = append(known, c.flags[:len(c.flags)-len(p.common)]...)
	}
	return known
}

// Describe returns the commands and flags, from which the man page and the completions are made.
func Describe() *cli.App {
	r := new(run)
	return r.app(r.newProgram())
}

// app parses the values. urfave/cli's own help and version are off, since they go through variables of its package.
func (r *run) app(p program) *cli.App {
	app := &cli.App{
		Name: programName, HelpName: programName, Version: r.version, HideHelp: true, HideVersion: true,
		Usage: purpose, Description: firstCommands,
		Flags: p.common.parsers(), DisableSliceFlagSeparator: true, ExitErrHandler: func(*cli.Context, error) {},
	}
	for _, c := range p.commands {
		app.Commands = append(app.Commands, &cli.Command{
			Name: c.name, Usage: c.summary, ArgsUsage: c.argument, Description: c.about, UsageText: c.examples,
			Flags: c.flags.parsers(), HideHelp: true, HideHelpCommand: true,
			Action:       func(given *cli.Context) error { return r.carryOut(c, given) },
			OnUsageError: func(_ *cli.Context, err error, _ bool) error { return c.badValue(err) },
		})
	}
	return app
}

func (r *run) carryOut(c command, given *cli.Context) error {
	// The shell turns "--snapshot *.json" into one flag and many arguments.
	if err := c.checkArguments(r.line.arguments); err != nil && !given.IsSet("snapshot") {
		return err
	}
	if err := c.refuseEmptyValues(given); err != nil {
		return err
	}
	if err := r.env.fillIn(c.flags, given.IsSet); err != nil {
		return err
	}
	if err := r.flags.readEnvironment(r.env); err != nil {
		return err
	}
	if err := r.readVMFlags(c); err != nil {
		return err
	}
	return r.dispatch(given, c)
}

func (c command) checkArguments(arguments []string) error {
	names := strings.Fields(strings.Trim(c.argument, "[]"))
	required := !strings.HasPrefix(c.argument, "[")
	switch {
	case len(arguments) > 0 && len(names) == 0:
		return usage(c.name, c.name+" takes no arguments, only flags.")
	case len(arguments) > len(names):
		return usage(c.name, c.name+" takes one "+strings.Join(names, " and one ")+".")
	case slices.Contains(arguments, ""):
		return usage(c.name, "The argument "+names[slices.Index(arguments, "")]+" is empty.")
	case len(arguments) < len(names) && required:
		return usage(c.name, "The argument "+names[len(arguments)]+" is missing.")
	}
	return nil
}

// refuseEmptyValues keeps an unset shell variable from turning "--plan $PLAN" or "--out $PLAN" into a plain repair.
func (c command) refuseEmptyValues(given *cli.Context) error {
	for _, f := range c.flags {
		if !f.mayBeEmpty && !f.isList() && slices.Contains(f.values(given), "") {
			return usage(c.name, "--"+f.name+" is empty.")
		}
	}
	return nil
}

// badValue rewords package flag's `invalid value "5" for flag -timeout: parse error`.
func (c command) badValue(err error) error {
	text := err.Error()
	name, _, _ := strings.Cut(text[strings.LastIndex(text, " -")+1:], ":")
	if f, _ := c.flags.find(flagName(name)); f.takes != "" && strings.HasPrefix(text, "invalid ") {
		return usage(c.name, fmt.Sprintf("--%s takes %s.", f.name, f.takes))
	}
	return usage(c.name, text+".")
}
