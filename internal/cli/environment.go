package cli

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
)

// Environment is NAME=VALUE pairs. Of two with one name, the later counts.
type Environment []string

func (e Environment) get(name string) string {
	for _, pair := range slices.Backward(e) {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}

// inHome returns a path under the home folder, or "" if there is none.
func (e Environment) inHome(path string) string {
	if e.get("HOME") == "" {
		return ""
	}
	return filepath.Join(e.get("HOME"), path)
}

// stateFolder is where a user's programs keep their state, or "".
func (e Environment) stateFolder() string {
	if folder := e.get("XDG_STATE_HOME"); filepath.IsAbs(folder) {
		return folder
	}
	return e.inHome(".local/state")
}

// sudoPrefix returns how a command has to begin to run as this one does.
func (e Environment) sudoPrefix() string {
	isOurs := func(pair string) bool {
		return strings.HasPrefix(pair, "BOSH_") || strings.HasPrefix(pair, "PGPASSWORD=")
	}
	switch {
	case e.get("SUDO_USER") == "":
		return ""
	case slices.ContainsFunc(e, isOurs):
		return "sudo -E" // plain sudo would drop the variables that name the director
	}
	return "sudo"
}

// fillIn gives each flag that has no value its variable's. urfave/cli could, but would print them in --help.
func (e Environment) fillIn(flags flagSet, isTyped func(name string) bool) error {
	for _, f := range flags {
		if f.variable == "" {
			continue
		}
		value := e.get(f.variable)
		if f.fallBack(value, isTyped(f.name)) && f.holds.isMisplaced(value) {
			return misplaced(f.variable)
		}
	}
	return nil
}

// readEnvironment takes the settings that have no flag.
func (f *flags) readEnvironment(env Environment) error {
	if noSecret.isMisplaced(env.get("BOSH_CONFIG")) {
		return misplaced("BOSH_CONFIG")
	}
	where := &f.where
	where.Root = director.Root(absolute(f.root))
	where.PGPassword = env.get("PGPASSWORD")
	where.APIProxy = env.get("BOSH_ALL_PROXY")
	where.NoProxy = cmp.Or(env.get("NO_PROXY"), env.get("no_proxy"))
	where.API.BoshConfig = cmp.Or(env.get("BOSH_CONFIG"), env.inHome(".bosh/config"))
	disabled, _ := strconv.ParseBool(env.get("BOSH_GW_DISABLE"))
	where.VMs.Gateway = fleet.Gateway{
		Host:        env.get("BOSH_GW_HOST"),
		User:        env.get("BOSH_GW_USER"),
		KeyPath:     env.get("BOSH_GW_PRIVATE_KEY"),
		Disabled:    disabled,
		AgentSocket: env.get("SSH_AUTH_SOCK"),
	}
	return nil
}

// absolute matters because the director's scripts are run from another folder.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}
