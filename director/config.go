package director

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// Config is a director.yml.
type Config struct {
	path string
	root Root
	doc  node
}

// LoadConfig reads a director.yml whose /var/vcap paths are under root.
func LoadConfig(path string, root Root) (*Config, error) {
	text, err := files.Config.Read(path)
	if err != nil {
		return nil, err
	}
	return parseConfig(text, path, root)
}

func parseConfig(text []byte, path string, root Root) (config *Config, err error) {
	// The publish script runs in "/", and a socket is known by its leading slash.
	if absolute, err := filepath.Abs(string(root)); err == nil {
		root = Root(absolute)
	}
	config = &Config{path: path, root: root}
	if strings.HasSuffix(path, ".erb") {
		return nil, config.invalid("it is a template, which the director expands into director.yml when it starts")
	}
	config.doc, err = parseDocument(text)
	if err != nil {
		return nil, config.invalid(err.Error())
	}
	if config.doc.at("db").fields == nil {
		return nil, config.invalid(`it has no "db" section`)
	}
	return config, nil
}

func (c *Config) invalid(why string) error {
	return fault.New(fault.Failed, fmt.Sprintf("%s is not a usable director config: %s.", c.path, why),
		"Correct the file, name another with --director-config, or use --db-url.")
}

// Name returns the director's name.
func (c *Config) Name() string { return c.doc.at("name").text }

// Version returns the director's release, or "" if the file does not know it.
func (c *Config) Version() string { return knownVersion(c.doc.at("version").text) }

// knownVersion drops the revision that the API appends, and the placeholder that some builds carry.
func knownVersion(text string) string {
	if version, _, _ := strings.Cut(text, " "); version != "0.0.0" {
		return version
	}
	return ""
}

// Settings returns the DNS settings, with the director's defaults for absent keys.
func (c *Config) Settings() dnsblob.Settings {
	return dnsblob.Settings{
		LocalDNS:     new(c.doc.at("local_dns", "enabled").truth()),
		IncludeIndex: new(c.doc.at("local_dns", "include_index").truth()),
		Domain:       cmp.Or(c.doc.at("dns", "domain_name").text, "bosh"),
	}
}

func (c *Config) hidesPasses() bool {
	return slices.Contains([]string{"warn", "error", "fatal", "off"}, c.doc.at("logging", "level").symbol())
}
