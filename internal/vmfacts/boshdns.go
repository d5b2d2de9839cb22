package vmfacts

import (
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
)

// BoshDNS is the bosh-dns job on one VM.
type BoshDNS struct {
	Address string `json:"address"`
	Health  bool   `json:"health"`
	// Resolved is set when it registers with systemd-resolved, as on Noble, and leaves resolv.conf alone.
	Resolved bool `json:"resolved"`
	// NoRecursors is set when it refuses the names that it does not know.
	NoRecursors bool `json:"no_recursors"`

	Monit        Monit         `json:"monit"`
	AliasFiles   []AliasFile   `json:"alias_files"` // in the order that bosh-dns loads them
	Handlers     []Handler     `json:"handlers"`
	BadHandlers  []BadFile     `json:"bad_handlers"`
	BadAddresses []BadFile     `json:"bad_addresses,omitempty"`
	Recursors    []Upstream    `json:"recursors"`
	Certificates []Certificate `json:"certificates"`
	// EmptyCertificates are the files that are missing, or hold no certificate that can be read, or no key.
	EmptyCertificates []string `json:"empty_certificates"`
	BPM               bool     `json:"bpm"` // it runs under bpm

	Upcheck Lookup `json:"upcheck"`
	// Samples are names from its own files, asked to see whether it has loaded those.
	Samples []Lookup `json:"samples"`
	// Stale is set when its API lists other instances than its records.json does.
	Stale bool `json:"stale"`
	// NotCompared is set when the API did not answer, so that Stale says nothing.
	NotCompared bool `json:"not_compared,omitempty"`
	// NoLinkAliases is set when the API is that of a release before v1.11.0.
	NoLinkAliases bool `json:"no_link_aliases,omitempty"`
	// Errors are the latest of its own since it last started well. They are read only when it gives no answer.
	Errors []string `json:"errors"`
	// UDPPorts is set when they are used up. It is read only when a query failed.
	UDPPorts *UDPPorts `json:"udp_ports,omitempty"`

	// History is nil in older snapshots. So is Peers, and also when health is off or the API gave no list.
	History *History `json:"history,omitempty"`
	Peers   *Peers   `json:"peers,omitempty"`
}

// Answers reports whether bosh-dns replied to a query.
func (b *BoshDNS) Answers() bool { return b.Upcheck.BoshDNS.Status != NoReply }

// Config returns what its jobs tell bosh-dns, without the alias files that it would refuse.
func (b *BoshDNS) Config() (config boshdns.Config, malformed []BadFile) {
	for _, file := range b.AliasFiles {
		parsed, err := boshdns.ParseAliasFile(file.Path, []byte(file.Text))
		if err != nil {
			malformed = append(malformed, BadFile{Path: file.Path, Problem: err.Error()})
			continue
		}
		config.AliasFiles = append(config.AliasFiles, parsed)
	}
	for _, handler := range b.Handlers {
		source := boshdns.HandlerSource{Type: handler.Type}
		config.Handlers = append(config.Handlers, boshdns.Handler{Domain: handler.Domain, Source: source})
	}
	return config, malformed
}

// CertificatesInUse leaves out those for health checks when these are off.
func (b *BoshDNS) CertificatesInUse() []Certificate {
	return slices.DeleteFunc(slices.Clone(b.Certificates), func(c Certificate) bool {
		return !b.Health && strings.HasPrefix(c.File, "health/")
	})
}

// Process is monit's view of one process. The empty Process means that monit does not list it, or was not heard.
type Process string

// The states of a process.
const (
	Running     Process = "running"
	Unmonitored Process = "unmonitored" // stopped on purpose
	Failing     Process = "failing"
	Changing    Process = "changing"
)

// Monit is the state of bosh-dns's processes.
type Monit struct {
	Heard       bool    `json:"heard"`
	Server      Process `json:"server"`
	Healthcheck Process `json:"healthcheck"`
	Resolvconf  Process `json:"resolvconf"`
	AllStopped  bool    `json:"all_stopped"` // every job on the VM, as after `bosh stop`
	// Unsettled is set when some process on the VM is not watched and running.
	Unsettled bool `json:"unsettled,omitempty"`
	// RecentTries counts monit's tries to start bosh-dns in the last minutes. It is read only when that gives no answer.
	RecentTries int `json:"recent_tries,omitempty"`
	// OthersStopped is set when another job's process is not monitored, or is being stopped or started.
	OthersStopped bool `json:"others_stopped,omitempty"`
	// Dependents are the other jobs' processes that monit restarts with one of bosh-dns's, and Restarted is set when
	// monit was told to restart bosh-dns within the hour. Both are read only when something looks wrong.
	Dependents []Dependent `json:"dependents,omitempty"`
	Restarted  bool        `json:"restarted,omitempty"`
}

// Dependent is a process that monit restarts with another.
type Dependent struct {
	Process string `json:"process"`
	On      string `json:"on"`
}

// AliasFile is a job's dns/aliases.json.
type AliasFile struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// BadFile is a file that bosh-dns would refuse at its next start.
type BadFile struct {
	Path    string `json:"path"`
	Problem string `json:"problem"`
}

// Handler hands a domain to other servers. One that denies its domain has none.
type Handler struct {
	Domain    string     `json:"domain"`
	Type      string     `json:"type"` // http, dns or deny
	Upstreams []Upstream `json:"upstreams"`
}

// Certificate is one file of certificates. Keys are named by a digest of the public key.
type Certificate struct {
	File      string    `json:"file"`      // under config/certs, such as health/server.crt
	NotAfter  time.Time `json:"not_after"` // of a CA bundle, the last to expire
	NotBefore time.Time `json:"not_before,omitzero"`
	Keys      []string  `json:"keys"` // a CA bundle's keys, which are the CAs that the VM trusts
	// No check reads these three. They are for whoever reads a snapshot.
	Names      []string `json:"names"` // a leaf's subject alternative names
	CommonName string   `json:"common_name"`
	Signer     string   `json:"signer"` // the key that signed a leaf, if a CA file on any VM holds it
}
