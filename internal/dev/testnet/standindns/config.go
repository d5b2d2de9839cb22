// Package standindns is a stand-in for bosh-dns's programs, on a test host. It reads the same files, and writes the
// same log lines. It knows nothing of link aliases, aliases with an underscore, HTTP handlers or reverse lookups.
package standindns

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"
)

type config struct {
	Address           string
	Recursors         []string
	ExcludedRecursors []string `json:"excluded_recursors"`
	DisableRecursors  bool     `json:"disable_recursors"`
	Selection         string   `json:"recursor_selection"`
	MaxRetries        int      `json:"recursor_max_retries"`
	RecordsFile       string   `json:"records_file"`
	AliasFiles        string   `json:"alias_files_glob"`
	HandlerFiles      string   `json:"handlers_files_glob"`
	UpcheckDomains    []string `json:"upcheck_domains"`
	API, Health       endpoint
	Cache             struct{ Enabled bool }
	Logging           struct{ Format struct{ Timestamp string } }
}

type endpoint struct {
	Port        int
	Certificate string `json:"certificate_file"`
	Key         string `json:"private_key_file"`
	CA          string `json:"ca_file"`
}

type handler struct {
	Domain string
	Cache  struct{ Enabled bool }
	Source struct{ Recursors []string }
}

func readJSON[T any](file string) (value T, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return value, err
	}
	return value, json.Unmarshal(text, &value)
}

func (c config) readAliases() (map[string][]string, error) {
	aliases := map[string][]string{}
	files, _ := filepath.Glob(c.AliasFiles)
	for _, file := range files {
		more, err := readJSON[map[string][]string](file)
		if err != nil {
			return nil, fmt.Errorf("loading alias configuration: could not load config: alias config file malformed: %s: %w",
				file, err)
		}
		for alias, targets := range more {
			aliases[dns.CanonicalName(alias)] = targets
		}
	}
	return aliases, nil
}

func (c config) readHandlers() (handlers []handler, err error) {
	files, _ := filepath.Glob(c.HandlerFiles)
	for _, file := range files {
		more, err := readJSON[[]handler](file)
		if err != nil {
			return nil, fmt.Errorf("loading handlers configuration: %w", err)
		}
		handlers = append(handlers, more...)
	}
	return handlers, nil
}

// recursors are the configured ones, then those in resolv.conf.
func (c config) recursors() (servers []string) {
	listed := c.Recursors
	if system, err := dns.ClientConfigFromFile("/etc/resolv.conf"); err == nil {
		listed = append(listed, system.Servers...)
	}
	for _, server := range listed {
		address := strings.TrimSuffix(server, ":53")
		excluded := slices.Contains(c.ExcludedRecursors, address) || slices.Contains(c.ExcludedRecursors, address+":53")
		if address != c.Address && !excluded && !slices.Contains(servers, address+":53") {
			servers = append(servers, address+":53")
		}
	}
	return servers
}

func (c config) log(tag, level, text string) {
	layout := "2006-01-02T15:04:05.000000000Z"
	if c.Logging.Format.Timestamp == "deprecated" {
		layout = "2006/01/02 15:04:05"
	}
	fmt.Printf("[%s] %s %s - %s\n", tag, time.Now().UTC().Format(layout), level, text)
}

// mutualTLS serves a client of the health server as well as a server.
func (e endpoint) mutualTLS() (*tls.Config, error) {
	identity, err := tls.LoadX509KeyPair(e.Certificate, e.Key)
	if err != nil {
		return nil, err
	}
	ca, err := os.ReadFile(e.CA)
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(ca)
	return &tls.Config{
		Certificates: []tls.Certificate{identity}, RootCAs: pool, ServerName: "health.bosh-dns",
		ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert,
	}, err
}

// RouteDomains tells systemd-resolved which names are bosh-dns's.
func RouteDomains(configFile string) error {
	c, err := readJSON[config](configFile)
	if err != nil {
		return err
	}
	aliases, err := c.readAliases()
	if err != nil {
		return err
	}
	handlers, err := c.readHandlers()
	if err != nil {
		return err
	}
	arguments := []string{"domain", "bosh-dns"}
	for _, h := range handlers {
		arguments = append(arguments, h.Domain)
	}
	records, _ := readRecords(c.RecordsFile)
	arguments = slices.Concat(arguments, records.domains(), slices.Sorted(maps.Keys(aliases)), []string{"bosh-dns."})
	return exec.Command("resolvectl", arguments...).Run()
}
