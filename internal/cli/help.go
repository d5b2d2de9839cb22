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

// helpPage is a command's, or without one the program's. urfave/cli's own has lines that run past 80 columns.
func helpPage(app *cli.App, name string) string {
	var page strings.Builder
	if command := app.Command(name); command != nil {
		writeCommandHelp(&page, app, command)
	} else {
		writeAppHelp(&page, app)
		writeFlags(&page, "Common flags, before or after the command", DescribeFlags(app.Flags, nil))
	}
	return page.String()
}

func writeAppHelp(page *strings.Builder, app *cli.App) {
	fmt.Fprintf(page, "%s.\n%s\n\nUsage:\n  %s COMMAND [flags]\n  %[3]s COMMAND --help\n  %[3]s "+
		"--version\n\nCommands:\n", app.Usage, app.Description, app.Name)
	for _, command := range app.Commands {
		fmt.Fprintf(page, "  %-17s%s\n", command.Name+" "+command.ArgsUsage, command.Usage)
	}
}

func writeCommandHelp(page *strings.Builder, app *cli.App, command *cli.Command) {
	fmt.Fprintf(page, "%s\n\nUsage:\n  %s [flags]\n\nExamples:\n  %s\n",
		wordwrap.WrapString(command.Usage+". "+command.Description, 80),
		strings.TrimSpace(app.Name+" "+command.Name+" "+command.ArgsUsage),
		strings.ReplaceAll(command.UsageText, "\n", "\n  "))
	writeFlags(page, "Flags", DescribeFlags(command.Flags, app.Flags))
	fmt.Fprintf(page, "\nFor --ssh, --json, -n and the other common flags: %s --help\n", app.Name)
}

func writeFlags(page *strings.Builder, title string, flags []FlagHelp) {
	const indent = 30
	if len(flags) > 0 {
		fmt.Fprintf(page, "\n%s:\n", title)
	}
	for _, flag := range flags {
		usage := strings.ReplaceAll(wordwrap.WrapString(flag.Usage, 80-indent), "\n", "\n"+strings.Repeat(" ", indent))
		fmt.Fprintf(page, "  %-*s%s\n", indent-2, strings.Join(flag.Names, ", ")+" "+flag.Value, usage)
	}
}
