package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cli"
)

// chooser is shell code that bash and zsh both run. From $previous and the words in "$@", it sets $choices.
func chooser() string {
	app := cli.Describe()
	var ids, commands, takeValues, cases []string
	for _, check := range dnsblob.Checks() {
		ids = append(ids, check.ID)
	}
	names := func(flags []cli.FlagHelp) (all []string) {
		for _, flag := range flags {
			all = append(all, flag.Names...)
			if flag.Value != "" {
				takeValues = append(takeValues, flag.Names...)
			}
		}
		return all
	}
	for _, command := range app.Commands {
		commands = append(commands, command.Name)
		own := strings.Join(names(cli.DescribeFlags(command.Flags, app.Flags)), " ")
		cases = append(cases, fmt.Sprintf("\t\t%s) choices='%s'; break ;;", command.Name, own))
	}
	common := strings.Join(names(cli.DescribeFlags(app.Flags, nil)), " ")
	slices.Sort(takeValues)
	valuePattern := strings.Join(slices.Compact(takeValues), "|")
	return fmt.Sprintf(`_bosh_dns_repair_choose() {
	local word
	case $previous in
	--fail-on) choices='warning critical'; return ;;
	--require|--ignore) choices='%s'; return ;;
	%s) choices=; return ;;
	esac
	choices='%s --version'
	for word in "$@"; do
		case $word in
%s
		esac
	done
	choices="$choices %s --help --help-all"
}
`, strings.Join(ids, " "), valuePattern, strings.Join(commands, " "), strings.Join(cases, "\n"), common)
}

func bashCompletion() string {
	return chooser() + `
_bosh_dns_repair() {
	local choices previous=${COMP_WORDS[COMP_CWORD-1]}
	[ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD-2]}
	_bosh_dns_repair_choose "${COMP_WORDS[@]:1:COMP_CWORD-1}"
	COMPREPLY=($(compgen -W "$choices" -- "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _bosh_dns_repair bosh-dns-repair
`
}

func zshCompletion() string {
	return "#compdef bosh-dns-repair\n\n" + chooser() + `
local choices previous=${words[CURRENT-1]}
compset -P '--*=' && previous=${IPREFIX%=}
_bosh_dns_repair_choose "${(@)words[2,CURRENT-1]}"
if [[ -n $choices ]]; then
	compadd -- ${=choices}
else
	_files
fi
`
}
