// Package dnsblob judges a BOSH director's DNS pipeline from a Snapshot and plans its repair.
//
// It does no I/O and reads no clock, so the same snapshot gives the same findings anywhere.
package dnsblob

import (
	"fmt"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/release"
)

// Engine is the kind of database. MariaDB counts as MySQL.
type Engine string

// The engines that a director runs on.
const (
	Postgres Engine = "postgres"
	MySQL    Engine = "mysql"
)

// Schema is a generation of the director's tables, named after the first release that has it.
type Schema string

const (
	// SchemaV262 takes a blob's version from the highest record id, and allows no NULL in local_dns_blobs.
	SchemaV262 Schema = "v262"
	// SchemaV269 takes it from the row's own id. Affected and patched releases share this schema.
	SchemaV269 Schema = "v269"
	// SchemaV271 arrived in v271.12.0, so only patched releases have it.
	SchemaV271 Schema = "v271.12"
)

// Director identifies what is being audited. Version is empty when it is not known.
type Director struct {
	Name    string `json:"name"`
	UUID    string `json:"uuid"`
	Version string `json:"version"`
	Engine  Engine `json:"engine"`
	Schema  Schema `json:"schema"`
	// Standby is set when the tables were read from a standby or read-only copy, which may be any way behind.
	Standby bool `json:"standby,omitempty"`
}

// Affected reports whether a row with no version can be taken for the latest, as on v269.0.0 to v270.7.0.
// An unknown release counts as affected, unless its schema rules that out.
func (d Director) Affected() bool {
	if d.Schema == SchemaV262 {
		return false
	}
	if d.release().Known() {
		return d.release().Before(270, 8)
	}
	return d.Schema != SchemaV271
}

// AwaitsMigration reports whether the release publishes in a way that its tables cannot hold yet.
func (d Director) AwaitsMigration() bool {
	return d.release().Since(269, 0) && d.Schema == SchemaV262
}

func (d Director) release() release.Number { return release.Parse(d.Version) }

// releaseNote says how an unknown release was judged.
func (s *Snapshot) releaseNote() string {
	if s.Director.release().Known() {
		return ""
	}
	judged := "an affected one (v269.0.0 to v270.7.0)"
	switch s.Director.Schema {
	case SchemaV262:
		judged = "v262 to v268, which its tables show"
	case SchemaV271:
		judged = "v271.12.0 or later, which its tables show"
	case SchemaV269:
	}
	note := fmt.Sprintf("The director's release is unknown, so it is treated as %s.", judged)
	if s.Director.Version != "" || s.Machine != nil {
		return note // the director has been asked, and gives no release
	}
	return note + " To learn it, run on the director VM or add --environment."
}
