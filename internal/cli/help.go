package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/urfave/cli/v2"
)

// FlagHelp is a flag as the help, the man page and the completions show it.
type FlagHelp struct {
	Names []string // with their dashes
	Value string   // empty for a switch
	Usage string
}

// DescribeFlags returns the help for flags, leaving out those in except.
func DescribeFlags(flags, except []cli.Flag) (described []FlagHelp) {
	for _, flag := range flags {
		documented, ok := flag.(cli.DocGenerationFlag)
		if !ok || slices.Contains(except, flag) {
			continue
		}
		help := FlagHelp{Usage: strings.ReplaceAll(documented.GetUsage(), "`", "")}
		if quoted := strings.Split(documented.GetUsage(), "`"); len(quoted) == 3 {
			help.Value = quoted[1]
		}
		if standard := documented.GetValue(); help.Value != "" && standard != "" && standard != "0" {
			help.Usage += " (default " + strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(standard) + ")"
		}
		help.Names = []string{"--" + flag.Names()[0]}
		for _, short := range flag.Names()[1:] {
			help.Names = append([]string{"-" + short}, help.Names...)
		}
		described = append(described, help)
	}
	return described
}

const (
	purpose       = "Find out why a name does not resolve on BOSH VMs, and repair it"
	firstCommands = `From a jumpbox:  bosh-dns-repair check --ssh USER@DIRECTOR --vms --name NAME
On the director or on a deployed VM:  sudo bosh-dns-repair check`
	exitCodes = `Exit codes:
   0 healthy, or repaired     1 error          10 problems found   11 refused
  12 busy: try again         13 result unknown: run it again
  14 recovery was not seen  130 interrupted
`
)

// group is the title of some everyday flags.
type group string

const (
	directorGroup group = "Director"
	vmGroup       group = "Deployed VMs"
	ownGroup      group = "Flags"
	outputGroup   group = "Output"
)

// helpPage is a command's, or without one the program's. urfave/cli's own has lines that run past 80 columns.
func helpPage(p program, c command, all bool) string {
	var page strings.Builder
	if c.name == "" {
		writeProgramHelp(&page, p, all)
	} else {
		writeCommandHelp(&page, c, all)
	}
	return page.String()
}

func writeProgramHelp(page *strings.Builder, p program, all bool) {
	fmt.Fprintf(page, "%s.\n\n%s\n\nCommands:\n", purpose, firstCommands)
	for _, c := range p.commands {
		fmt.Fprintf(page, "  %-17s%s\n", c.name+" "+c.argument, c.summary)
	}
	if all {
		writeFlags(page, "\nCommon flags, before or after the command", p.common, true)
	} else {
		writeFlags(page, "\nEveryday flags", p.allFlags().named("ssh", "ssh-key", "vms", "name", "json"), false)
	}
	fmt.Fprintf(page, "\n%s\nMore: %s COMMAND --help, --help-all or --version\n", exitCodes, programName)
}

func writeCommandHelp(page *strings.Builder, c command, all bool) {
	fmt.Fprintf(page, "Usage: %s [flags]\n%s\n\nExamples:\n  %s\n\n",
		strings.TrimSpace(programName+" "+c.name+" "+c.argument),
		wordwrap.WrapString(c.summary+". "+c.about, 80),
		strings.ReplaceAll(c.examples, "\n", "\n  "))
	for _, title := range []group{ownGroup, directorGroup, vmGroup, outputGroup} {
		if all || title != directorGroup || c.reads != readsNothing {
			writeFlags(page, string(title), c.flags.in(title), all)
		}
	}
	if all {
		writeFlags(page, "Other flags", c.flags.in(""), true)
		return
	}
	fmt.Fprintf(page, "All flags: %s %s --help-all\n", programName, c.name)
}

func (s flagSet) in(title group) flagSet {
	return slices.DeleteFunc(slices.Clone(s), func(f flag) bool { return f.group != title })
}

func (s flagSet) named(names ...string) (found flagSet) {
	for _, name := range names {
		f, _ := s.find(name)
		found = append(found, f)
	}
	return found
}

// writeFlags names the environment variables only in full.
func writeFlags(page *strings.Builder, title string, flags flagSet, inFull bool) {
	const indent = 26
	if len(flags) > 0 {
		fmt.Fprintf(page, "%s:\n", title)
	}
	for i, help := range DescribeFlags(flags.parsers(), nil) {
		if !inFull && flags[i].variable != "" {
			help.Usage = strings.ReplaceAll(flags[i].usage, "`", "")
		}
		margin := "\n" + strings.Repeat(" ", indent)
		names := strings.TrimRight("  "+strings.Join(help.Names, ", ")+" "+help.Value, " ")
		if len(names) >= indent {
			names += margin
		}
		fmt.Fprintf(page, "%-*s%s\n", indent, names, strings.ReplaceAll(wordwrap.WrapString(help.Usage, 80-indent), "\n", margin))
	}
}
