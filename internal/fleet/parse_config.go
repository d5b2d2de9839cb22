package fleet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	usualRecordsFile = "/var/vcap/instance/dns/records.json"
	usualAliasGlob   = "/var/vcap/jobs/*/dns/aliases.json"
)

// config is what we use of bosh-dns's config.json.
type config struct {
	Address           netip.Addr
	Port              uint16
	RecordsFile       string   `json:"records_file"`
	AliasGlob         string   `json:"alias_files_glob"`
	HandlerGlob       string   `json:"handlers_files_glob"`
	AddressesGlob     string   `json:"addresses_files_glob"`
	UpcheckDomains    []string `json:"upcheck_domains"`
	Recursors         []string
	ExcludedRecursors []string `json:"excluded_recursors"`
	DisableRecursors  bool     `json:"disable_recursors"`
	Resolved          bool     `json:"configure_systemd_resolved"`
	API               struct{ Port uint16 }
	Health            struct{ Enabled bool }
}

func parseConfig(frames []frame) (c config, err error) {
	if len(frames) == 0 {
		return c, errors.New("cannot read bosh-dns's config.json")
	}
	text := []byte(frames[0].body)
	if err := json.Unmarshal(text, &c); err != nil {
		return c, fmt.Errorf("bosh-dns's config.json is damaged: %s", files.JSONProblem(text, err))
	}
	// Nothing is assumed: an address that the VM did not name is never queried.
	if !c.Address.IsValid() || c.Address.Zone() != "" || c.Port == 0 {
		return c, errors.New("bosh-dns's config.json names no address and port")
	}
	c.RecordsFile = cmp.Or(c.RecordsFile, usualRecordsFile)
	return c, nil
}

// recursors returns those that bosh-dns uses: the configured ones, or else the system's other nameservers. It
// reads those as it starts, and then puts itself first, so any that stand before it now came later.
func (c config) recursors(nameservers []string) (upstreams []vmfacts.Upstream) {
	if c.DisableRecursors {
		return nil
	}
	addresses := c.Recursors
	if len(addresses) == 0 {
		behind := nameservers[slices.Index(nameservers, c.Address.String())+1:]
		addresses = slices.DeleteFunc(slices.Clone(behind), func(server string) bool {
			return server == c.Address.String() || server == "127.0.0.1"
		})
	}
	excluded := withPorts(c.ExcludedRecursors)
	return slices.DeleteFunc(withPorts(addresses), func(u vmfacts.Upstream) bool { return slices.Contains(excluded, u) })
}

func withPorts(addresses []string) (upstreams []vmfacts.Upstream) {
	for _, address := range addresses {
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), "53")
		}
		upstreams = append(upstreams, vmfacts.Upstream{Address: tidy(address)})
	}
	return upstreams
}

// parseHandlers fails where bosh-dns would. Of a URL it keeps the host and port, since the rest may hold a secret.
// The whole of it goes in urls, by domain.
func parseHandlers(text []byte, urls map[string]string) (handlers []vmfacts.Handler, err error) {
	configs, err := boshdns.ParseHandlers(text)
	if err != nil {
		return nil, err
	}
	for _, c := range configs {
		handler := vmfacts.Handler{Domain: tidy(c.Domain), Type: c.Source.Type}
		switch handler.Type {
		case "dns":
			handler.Upstreams = withPorts(c.Source.Recursors)
		case "http":
			handler.Upstreams = serverOf(c.Source.URL)
			urls[handler.Domain] = c.Source.URL
		}
		handlers = append(handlers, handler)
	}
	return handlers, nil
}

func serverOf(address string) []vmfacts.Upstream {
	at, err := url.Parse(address)
	if err != nil || at.Hostname() == "" {
		return nil
	}
	port := "80"
	if at.Scheme == "https" {
		port = "443"
	}
	return withPorts([]string{net.JoinHostPort(at.Hostname(), cmp.Or(at.Port(), port))})
}

// checkAddresses fails where bosh-dns would, on a job's dns/addresses.json.
func checkAddresses(text []byte) error {
	var addresses []struct {
		Address string
		Port    int
	}
	if err := json.Unmarshal(text, &addresses); err != nil {
		return errors.New(files.JSONProblem(text, err))
	}
	for _, address := range addresses {
		if address.Port == 0 {
			return errors.New("an address in it has no port")
		}
	}
	return nil
}

// unreadableMode takes a file's mode, owner and group. It words them if vcap, whom bosh-dns runs as, may not read it.
func unreadableMode(stat string) string {
	var mode int
	var owner, group string
	if _, err := fmt.Sscanf(stat, "%o %s %s", &mode, &owner, &group); err != nil {
		return ""
	}
	readable := mode&0o004 != 0
	switch {
	case owner == "vcap":
		readable = mode&0o400 != 0
	case group == "vcap":
		readable = mode&0o040 != 0
	}
	if readable {
		return ""
	}
	return tidy(fmt.Sprintf("mode %04o and owner %s:%s", mode, owner, group))
}
