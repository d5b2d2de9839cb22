package main

import (
	"fmt"
	"slices"
	"strings"

	urfave "github.com/urfave/cli/v2"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cli"
)

const exitStatus = `
# EXIT STATUS

**0**: Healthy, repaired and verified, or nothing to do.

**1**: Bad usage, or the director could not be read. Nothing changed.

**10**: Problems found, or changes pending.

**11**: Refused. Nothing changed.

**12**: Busy. Nothing changed; try again.

**13**: The outcome is unknown: the answer to COMMIT, or the SSH link, was lost. Run the command again.

**14**: Recovery was not seen.

**130**: Interrupted.
`

// manPage is urfave/cli's own page, with sections for the checks and the exit codes.
func manPage() (string, error) {
	app := cli.Describe()
	app.UsageText = app.Name + " COMMAND [flags]"
	for _, command := range app.Commands {
		// The page would leave out a command's argument and description, and repeat the common flags under each.
		command.Name = strings.TrimSpace(command.Name + " " + command.ArgsUsage)
		command.Usage += ". " + command.Description
		command.Flags = slices.DeleteFunc(command.Flags, func(flag urfave.Flag) bool {
			return slices.Contains(app.Flags, flag)
		})
	}
	stock := urfave.MarkdownDocTemplate
	defer func() { urfave.MarkdownDocTemplate = stock }()
	urfave.MarkdownDocTemplate = stock + checksSection() + exitStatus
	return app.ToManWithSection(1)
}

func checksSection() string {
	var section strings.Builder
	section.WriteString("\n# CHECKS\n")
	for _, check := range dnsblob.Checks() {
		fmt.Fprintf(&section, "\n**%s**: %s\n", check.ID, check.Finds)
	}
	return section.String()
}
