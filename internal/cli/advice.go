package cli

import (
	"cmp"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/urfave/cli/v2"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/remote"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store/dbconn"
)

// carried are the flags that say which director is meant, and what was known of it. Advice that dropped one would
// look at another director, or miss the finding that it is about.
var carried = []string{
	"ssh", "ssh-key", "ssh-option", "ssh-binary",
	"vcap-root", "director-config", "db-url", "db-proxy", "state-dir",
	"environment", "ca-cert", "client", "client-secret", "borrow-login",
	"records", "min-version", "vms", "deployment", "instance", "name", "aliases", "resolver",
	"fail-on", "require", "ignore", "allow-lagging",
}

// judgingFlags decide what check makes of the findings.
var judgingFlags = []string{"fail-on", "require", "ignore"}

// routeFlags reach a director without --ssh.
var routeFlags = []string{"db-url", "db-proxy", "director-config"}

// journalFlags are all that a command which reads only the journal needs.
var journalFlags = []string{"ssh", "ssh-key", "ssh-option", "ssh-binary", "vcap-root", "state-dir"}

// standIns are the variables that take the place of a value which must not be printed.
var standIns = map[string]string{
	"db-url": "BOSH_DB_URL", "db-proxy": "DB_PROXY", "client-secret": "BOSH_CLIENT_SECRET",
	"ca-cert": "BOSH_CA_CERT", "ssh-key": "BOSH_DIRECTOR_SSH_KEY", "environment": "BOSH_ENVIRONMENT",
	"ssh-option": "SSH_OPTION",
}

// givenFlag is a carried flag, as it is to be printed.
type givenFlag struct{ name, text string }

// adviser completes the commands that the output advises.
type adviser struct {
	app     *cli.App
	command string
	given   []givenFlag
	// sudo is what the operator's own command began with, if anything.
	sudo string
	// offline is set when the findings are from a snapshot, and so of some director that was not named.
	offline bool
}

// newAdvice takes the operator's flags, each as "--name" or "--name=value".
func newAdvice(app *cli.App, line commandLine, sudo string) (advice report.Advice) {
	a := adviser{app: app, command: line.command, sudo: sudo}
	for _, option := range line.options {
		a.offline = a.offline || flagName(option) == "snapshot"
		flag := findFlag(allFlags(app), flagName(option))
		if flag == nil || !slices.Contains(carried, flag.Names()[0]) {
			continue
		}
		name := flag.Names()[0]
		written, value, hasValue := strings.Cut(option, "=")
		_, isSwitch := flag.(*cli.BoolFlag)
		switch {
		case isSwitch || !hasValue:
			written = option
		case name == "records" && value == files.StandardInput, files.IsStream(value):
			written += " " + placeholder // it has been used up
		case mustNotPrint(name, value):
			variable := cmp.Or(standIns[name], "VALUE")
			written += ` "${` + variable + `:?}"`
			advice.Unset = append(advice.Unset, variable)
		default:
			written += " " + shellquote.Join(value)
		}
		a.given = append(a.given, givenFlag{name, written})
	}
	advice.Complete = a.complete
	return advice
}

func mustNotPrint(flag, value string) bool {
	if _, err := dbconn.ParseURL(value); flag == "db-url" && err != nil {
		return true // there is no telling which part is the secret
	}
	if flag == "db-url" || flag == "db-proxy" {
		at, err := url.Parse(value)
		if err != nil || at.Opaque != "" || at.Query().Has("password") {
			return true
		}
		if _, hasPassword := at.User.Password(); hasPassword {
			return true
		}
	}
	return flag == "client-secret" || secret.HoldsLogin(value) || remote.IsKeyText(value) ||
		strings.ContainsAny(value, "\n`")
}

// complete takes the words after the program's name.
func (a adviser) complete(words []string) string {
	target := a.app.Command(words[0])
	if a.offline && target != nil && !needsNoDirector(words) && !slices.Contains(words, "--ssh") {
		words = append(slices.Clone(words), "--ssh", "USER@DIRECTOR") // or it would go to whichever one is exported
	}
	var added []givenFlag
	for _, flag := range a.given {
		if target != nil && a.belongs(flag.name, target, words) {
			added = append(added, flag)
		}
	}
	isAdded := func(word string) bool {
		return strings.HasPrefix(word, "--") && slices.ContainsFunc(added, func(f givenFlag) bool {
			return f.name == flagName(word)
		})
	}
	line := []string{a.app.Name}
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
	if a.sudo != "" && target != nil && !needsNoDirector(words) && !slices.Contains(words, "--ssh") {
		line = append([]string{a.sudo}, line...)
	}
	return strings.Join(line, " ")
}

const placeholder = "FILE"

func (a adviser) belongs(flag string, target *cli.Command, words []string) bool {
	at := slices.Index(words, "--"+flag)
	switch {
	case findFlag(target.Flags, flag) == nil:
		return false
	case needsNoDirector(words):
		return slices.Contains(judgingFlags, flag) && slices.Contains(words, "--snapshot")
	case slices.Contains(words, "--ssh") && slices.Contains(routeFlags, flag):
		return false
	case at >= 0:
		return at+1 < len(words) && words[at+1] == placeholder
	case target.Name == "history" || target.Name == "show":
		return slices.Contains(journalFlags, flag)
	case flag == "records" || flag == "min-version":
		// A saved plan has them inside it, and after a repair the files are out of date for anything else.
		return !slices.Contains(words, "--plan") && (a.command != "repair" || target.Name == "repair")
	}
	return true
}

func needsNoDirector(words []string) bool {
	return words[0] == "explain" || slices.Contains(words, "--help") || slices.Contains(words, "--snapshot")
}

// sudoPrefix returns how a command has to begin to run as this one does.
func sudoPrefix() string {
	isOurs := func(pair string) bool {
		return strings.HasPrefix(pair, "BOSH_") || strings.HasPrefix(pair, "PGPASSWORD=")
	}
	switch {
	case os.Getenv("SUDO_USER") == "":
		return ""
	case slices.ContainsFunc(os.Environ(), isOurs):
		return "sudo -E" // plain sudo would drop the variables that name the director
	}
	return "sudo"
}
