package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/remote"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
)

// refuseMisplacedSecrets stops a credential from being taken for a file, a name or a host, which would print it, store
// it or look it up. options are each "--name=value", and arguments are the other words.
func refuseMisplacedSecrets(options, arguments []string) error {
	for _, option := range options {
		_, value, _ := strings.Cut(option, "=")
		if name := flagName(option); isMisplaced(name, value) {
			written, _, _ := strings.Cut(option, "=")
			return misplaced(written)
		}
	}
	if slices.ContainsFunc(arguments, func(argument string) bool { return isMisplaced("", argument) }) {
		return misplaced("An argument")
	}
	return nil
}

// refuseMisplacedVariables is the same for the variables that stand for flags. It heeds only those that are used.
func refuseMisplacedVariables(isSet func(flag string) bool) error {
	for _, source := range []struct{ variable, flag string }{
		{"BOSH_ENVIRONMENT", "environment"}, {"BOSH_CA_CERT", "ca-cert"}, {"BOSH_CONFIG", ""},
		{"BOSH_DIRECTOR_SSH_KEY", "ssh-key"},
	} {
		if !isSet(source.flag) && isMisplaced(source.flag, os.Getenv(source.variable)) {
			return misplaced(source.variable)
		}
	}
	return nil
}

func isMisplaced(flag, value string) bool {
	switch flag {
	case "db-url", "db-proxy", "client-secret", "ssh-option":
		return false
	case "ssh-key", "ca-cert":
		return !strings.Contains(value, "-----BEGIN") && secret.HoldsLogin(value)
	case "environment", "e":
		// As in bosh, a login in the API's URL is ignored, provided that it is clear where the login ends.
		return secret.HoldsLogin(value) && !regexp.MustCompile(`^https://[^/?#]*/?$`).MatchString(value)
	}
	return secret.HoldsLogin(value) || remote.IsKeyText(value)
}

func misplaced(where string) error {
	return fault.New(fault.Usage, where+" holds a password or a key, where none belongs.",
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
