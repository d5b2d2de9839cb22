package main

import (
	"fmt"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cli"
)

const exitStatus = `.SH EXIT STATUS
.IP 0
Healthy, repaired and verified, or nothing to do.
.IP 1
Bad usage, or could not look. Nothing changed.
.IP 10
Problems found, or changes pending.
.IP 11
Refused. Nothing changed.
.IP 12
Busy. Nothing changed; try again.
.IP 13
The outcome of COMMIT is unknown. The next run settles it.
.IP 14
Recovery was not shown.
.IP 130
Interrupted.
`

func roff(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "`", "").Replace(text)
}

func manPage() string {
	app := cli.Describe()
	var page strings.Builder
	flags := func(list []cli.FlagHelp) {
		for _, flag := range list {
			fmt.Fprintf(&page, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(strings.Join(flag.Names, ", ")), flag.Value, roff(flag.Usage))
		}
	}
	fmt.Fprintf(&page, ".TH BOSH-DNS-REPAIR 1 \"\" \"\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n"+
		".SH SYNOPSIS\n\\fB%[1]s\\fR \\fICOMMAND\\fR [\\fIflags\\fR]\n.SH DESCRIPTION\n%[3]s\n.SH COMMANDS\n",
		roff(app.Name), app.Usage, roff(app.Description))
	for _, command := range app.Commands {
		fmt.Fprintf(&page, ".SS %s %s\n%s. %s\n.PP\n.nf\n%s\n.fi\n", command.Name, command.ArgsUsage, command.Usage,
			roff(command.Description), roff(command.UsageText))
		flags(cli.DescribeFlags(command.Flags, app.Flags))
	}
	page.WriteString(".SH COMMON FLAGS\nThese work before or after the command.\n")
	flags(cli.DescribeFlags(app.Flags, nil))
	page.WriteString(".SH CHECKS\n")
	for _, check := range dnsblob.Checks() {
		fmt.Fprintf(&page, ".TP\n.B %s\n%s\n", roff(check.ID), roff(check.Finds))
	}
	return page.String() + exitStatus
}
