package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// columns maps "table.column" to whether it may be NULL.
type columns map[string]bool

func (c columns) has(name string) bool {
	_, found := c[name]
	return found
}

// or returns expression if the column exists, and otherwise fallback.
func (c columns) or(name, expression, fallback string) string {
	if c.has(name) {
		return expression
	}
	return fallback
}

const knownTables = `'director_attributes', 'deployments', 'instances', 'vms', 'tasks', 'blobs', 'agent_dns_versions',
	'local_dns_blobs', 'local_dns_records', 'local_dns_aliases', 'ip_addresses', 'local_dns_encoded_groups',
	'local_dns_encoded_networks', 'local_dns_encoded_azs', 'local_dns_encoded_instance_groups'`

var sinceV262 = strings.Fields(`director_attributes.name director_attributes.value deployments.name
	instances.uuid instances.compilation instances.state vms.instance_id vms.agent_id vms.active
	tasks.checkpoint_time tasks.deployment_name blobs.blobstore_id blobs.sha1 blobs.created_at
	agent_dns_versions.agent_id agent_dns_versions.dns_version
	local_dns_blobs.blob_id local_dns_blobs.version local_dns_blobs.created_at
	local_dns_records.instance_id local_dns_records.instance_group local_dns_records.network
	local_dns_records.deployment local_dns_records.az local_dns_records.agent_id local_dns_records.domain`)

var sinceV269 = strings.Fields(`local_dns_blobs.records_version local_dns_blobs.aliases_version
	local_dns_aliases.domain local_dns_aliases.group_id local_dns_aliases.placeholder_type`)

func (s *Store) identify(ctx context.Context, tx *sqlx.Tx) (err error) {
	s.columns = columns{}
	err = eachRow(ctx, tx, fmt.Sprintf(s.dialect.columns, knownTables), func(rows *sql.Rows) error {
		var table, column string
		var nullable bool
		err := rows.Scan(&table, &column, &nullable)
		s.columns[table+"."+column] = nullable
		return err
	})
	if err != nil {
		return err
	}
	s.director.Schema, err = s.generation()
	if err != nil {
		return err
	}
	err = tx.GetContext(ctx, &s.director.UUID,
		"SELECT value FROM director_attributes WHERE name = 'uuid' AND value IS NOT NULL")
	if errors.Is(err, sql.ErrNoRows) {
		return s.refuse("has no director UUID, so no director has started on it",
			"Check that it is the director's database.")
	}
	return err
}

func (s *Store) generation() (dnsblob.Schema, error) {
	missing := func(names []string) []string { return slices.DeleteFunc(slices.Clone(names), s.columns.has) }
	lacksV262 := missing(sinceV262)
	lacksV269 := missing(sinceV269)
	allowsNull := s.columns["local_dns_blobs.version"]
	isV271 := s.columns.has("vms.blobstore_config_sha1")
	switch {
	case !s.columns.has("director_attributes.name") && !s.columns.has("instances.state"):
		return "", s.refuse("is not a BOSH director's: it has none of a director's tables",
			"Name the director's own database, usually bosh, and a user who may SELECT from it.")
	case len(lacksV262) > 0:
		return "", s.refuse("is older than director v262, or half migrated: it lacks "+words.List(lacksV262),
			"Upgrade the director to v262 or later. On MySQL, also check that the user may SELECT from every table.")
	case len(lacksV269) == len(sinceV269) && !allowsNull && !isV271:
		return dnsblob.SchemaV262, nil
	case len(lacksV269) > 0:
		return "", s.HalfMigrated("it lacks " + words.List(lacksV269))
	case !allowsNull:
		return "", s.HalfMigrated("local_dns_blobs.version is still NOT NULL")
	case isV271:
		return dnsblob.SchemaV271, nil
	}
	return dnsblob.SchemaV269, nil
}

// HalfMigrated is the refusal of tables that are between two releases.
func (s *Store) HalfMigrated(sign string) error {
	return s.refuse("is half migrated: "+sign,
		"Let the director's upgrade finish its migrations, then run the command again.")
}

func (s *Store) refuse(why, hint string) error {
	return fault.New(fault.Failed, fmt.Sprintf("The %s %s.", s.link.Target, why), hint)
}
