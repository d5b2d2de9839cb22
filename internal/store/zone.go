package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

type groupKey struct{ deployment, kind, name string }

// Zone returns the names that a publish would make from the snapshot, with the numbers that short names use.
func (s *Store) Zone(ctx context.Context, snapshot *dnsblob.Snapshot) (*dnsblob.Zone, error) {
	zone := &dnsblob.Zone{Entries: snapshot.TableEntries(), Aliases: slices.Clone(snapshot.Aliases)}
	for i := range zone.Aliases {
		zone.Aliases[i].RootDomain = snapshot.Settings.Domain
	}
	// Without director.yml, only the blob shows whether include_index is on.
	indexed := snapshot.Content.Zone != nil && len(snapshot.Content.Zone.Indexed) > 0
	if setting := snapshot.Settings.IncludeIndex; setting != nil {
		indexed = *setting
	}
	entries := make(map[int64]*dnsblob.Entry, len(zone.Entries))
	for i, record := range snapshot.Records {
		entry := &zone.Entries[i]
		entries[record.ID] = entry
		if indexed {
			zone.Indexed = append(zone.Indexed, dnsblob.Host{Name: entry.NameFor(entry.Index), IP: entry.IP})
		}
	}
	err := s.reading(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		groups, err := s.readGroupNumbers(ctx, tx)
		if err != nil {
			return err
		}
		return s.numberEntries(ctx, tx, entries, groups)
	})
	return zone, err
}

func (s *Store) readGroupNumbers(ctx context.Context, tx *sqlx.Tx) (map[groupKey]string, error) {
	groups := map[groupKey]string{}
	table := "local_dns_encoded_groups"
	if !s.columns.has(table + ".id") {
		table = "local_dns_encoded_instance_groups" // v264.1 to v268.1.0
	}
	if !s.columns.has(table + ".id") {
		return groups, nil
	}
	query := "SELECT g.id, d.name, " + s.columns.or(table+".type", "g.type", "'instance-group'") + ", g.name FROM " +
		table + " g JOIN deployments d ON d.id = g.deployment_id"
	err := eachRow(ctx, tx, query, func(rows *sql.Rows) error {
		var id int64
		var key groupKey
		err := rows.Scan(&id, &key.deployment, &key.kind, &key.name)
		groups[key] = strconv.FormatInt(id, 10)
		return err
	})
	return groups, err
}

func (s *Store) numberEntries(
	ctx context.Context, tx *sqlx.Tx, entries map[int64]*dnsblob.Entry, groups map[groupKey]string,
) error {
	query := "SELECT r.id, r.deployment, r.instance_group, r.agent_id, " +
		s.columns.or("local_dns_records.links_json", "r.links_json", null) + ", " +
		s.columns.or("local_dns_encoded_azs.id", "(SELECT id FROM local_dns_encoded_azs WHERE name = r.az)",
			null) + ", " +
		s.columns.or("local_dns_encoded_networks.id",
			"(SELECT id FROM local_dns_encoded_networks WHERE name = r.network)", null) +
		" FROM local_dns_records r WHERE r.instance_id IS NOT NULL"
	return eachRow(ctx, tx, query, func(rows *sql.Rows) error {
		var id int64
		var deployment, group, agent, linksJSON, az, network sql.NullString
		if err := rows.Scan(&id, &deployment, &group, &agent, &linksJSON, &az, &network); err != nil {
			return err
		}
		entry := entries[id]
		if entry == nil {
			return nil // the record is newer than the snapshot
		}
		entry.AgentID, entry.AZID, entry.NetworkID = agent.String, az.String, network.String
		keys := []groupKey{{deployment.String, "instance-group", group.String}}
		var links []struct{ Name string }
		_ = json.Unmarshal([]byte(linksJSON.String), &links) // NULL means no links
		for _, link := range links {
			keys = append(keys, groupKey{deployment.String, "link", link.Name})
		}
		for _, key := range keys {
			if number, known := groups[key]; known {
				entry.GroupIDs = append(entry.GroupIDs, number)
			}
		}
		return nil
	})
}
