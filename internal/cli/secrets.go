package cli

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/remote"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store/dbconn"
)

// content is the kind of secret that may rightly be in a flag's value.
type content int

const (
	noSecret content = iota
	password
	databaseURL
	proxyURL
	apiAddress
	pathOrPEM
	sshSetting
)

// isMisplaced reports whether the value holds a secret that does not belong there. It would be taken for a file, a
// name or a host, and so be printed, stored or looked up.
func (c content) isMisplaced(value string) bool {
	switch c {
	case password, databaseURL, proxyURL, sshSetting:
		return false
	case pathOrPEM:
		return !strings.Contains(value, "-----BEGIN") && secret.HoldsLogin(value)
	case apiAddress:
		// As in bosh, a login in the API's URL is ignored, provided that it is clear where the login ends.
		return secret.HoldsLogin(value) && !regexp.MustCompile(`^https://[^/?#]*/?$`).MatchString(value)
	case noSecret:
	}
	return looksSecret(value)
}

// mayPrint reports whether advice may repeat the value.
func (c content) mayPrint(value string) bool {
	if looksSecret(value) || strings.ContainsAny(value, "\n`") {
		return false
	}
	switch c {
	case password:
		return false
	case databaseURL:
		_, err := dbconn.ParseURL(value)
		return err == nil && isURLWithoutPassword(value) // in a bad URL there is no telling which part is the secret
	case proxyURL:
		return isURLWithoutPassword(value)
	case sshSetting:
		return isPlainSSHSetting(value)
	case noSecret, apiAddress, pathOrPEM:
	}
	return true
}

func looksSecret(value string) bool {
	return value != "" && (secret.HoldsLogin(value) || remote.IsKeyText(value))
}

func isURLWithoutPassword(value string) bool {
	at, err := url.Parse(value)
	if err != nil || at.Opaque != "" || at.Query().Has("password") {
		return false
	}
	_, hasPassword := at.User.Password()
	return !hasPassword
}

// isPlainSSHSetting reports whether the value is one word, path or [USER@]HOST[:PORT], or a list of those with commas.
// Anything else is free text, such as a command line or a variable, where a password can take any shape.
func isPlainSSHSetting(option string) bool {
	const item = `(?:ssh://)?(?:[\w.+-]+@)*(?:[\w./~%+^-]+|\[[\w:.]+\])(?::\d+)?`
	return regexp.MustCompile(`^[A-Za-z0-9]+[= ]` + item + `(?:,` + item + `)*$`).MatchString(option)
}

// refuseMisplacedSecrets takes options that are each "--name=value", and the other words.
func refuseMisplacedSecrets(flags flagSet, options, arguments []string) error {
	for _, option := range options {
		written, value, _ := strings.Cut(option, "=")
		if f, _ := flags.find(flagName(option)); f.holds.isMisplaced(value) {
			return misplaced(written)
		}
	}
	if slices.ContainsFunc(arguments, noSecret.isMisplaced) {
		return misplaced("An argument")
	}
	return nil
}

func misplaced(where string) error {
	return fault.New(fault.Usage, where+" contains a password or a key, which does not belong there.",
		"Check the order of the flags. A database URL goes in --db-url or BOSH_DB_URL, and an SSH key in --ssh-key.")
}

// withoutGluedValue cuts a mistyped flag after the word that announces a secret, as in "client-secretVALUE".
func withoutGluedValue(name string) string {
	const announcers = `se?c\w?re?t|pass(?:word|wd)?|token|key|url|proxy`
	found := regexp.MustCompile(`(?i)^.*?(?:` + announcers + `)|^[^ :]*[ :]`).FindString(name)
	if found == "" || found == name {
		return name
	}
	found, _, _ = strings.Cut(found, ":")
	found, _, _ = strings.Cut(found, " ")
	return found + "..."
}
