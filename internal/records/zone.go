// Package records reads the director's DNS blob, which is also each VM's records.json.
package records

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

type file struct {
	Version int64       `json:"version"`
	Records [][2]string `json:"records"`
	Keys    []string    `json:"record_keys"`
	Infos   []span      `json:"record_infos"` // decoded one at a time, to spare memory
	Aliases aliasTable  `json:"aliases"`
}

// span is a value as it stands in the text. Unlike json.RawMessage it is no copy, so it suits only json.Unmarshal.
type span []byte

func (s *span) UnmarshalJSON(raw []byte) error {
	*s = raw
	return nil
}

// cell is a string, a number, null or a list of strings.
type cell struct {
	text string
	list []string
}

func (c *cell) UnmarshalJSON(raw []byte) error {
	switch raw[0] {
	case '"':
		if !bytes.ContainsRune(raw, '\\') && utf8.Valid(raw) {
			c.text = string(raw[1 : len(raw)-1]) // a decoder for each plain string costs several times the string
			return nil
		}
		return json.Unmarshal(raw, &c.text)
	case '[':
		return json.Unmarshal(raw, &c.list)
	case 'n':
		return nil
	}
	c.text = string(raw)
	return nil
}

type aliasTable map[string][]aliasTarget

// aliasTarget is a name (v268) or an object that names a link's group (since v269).
type aliasTarget struct {
	name         string
	GroupID      cell `json:"group_id"`
	Placeholder  cell `json:"placeholder_type"`
	HealthFilter cell `json:"health_filter"`
	RootDomain   cell `json:"root_domain"`
}

func (t *aliasTarget) UnmarshalJSON(raw []byte) error {
	if raw[0] == '"' {
		return json.Unmarshal(raw, &t.name)
	}
	type plain aliasTarget
	return json.Unmarshal(raw, (*plain)(t))
}

func (t aliasTable) list() []dnsblob.Alias {
	aliases := []dnsblob.Alias{}
	for _, name := range slices.Sorted(maps.Keys(t)) {
		for _, target := range t[name] {
			aliases = append(aliases, dnsblob.Alias{
				Name: name, GroupID: target.GroupID.text, Target: target.name, Placeholder: target.Placeholder.text,
				HealthFilter: target.HealthFilter.text, RootDomain: target.RootDomain.text,
			})
		}
	}
	return aliases
}

// Parse reads a blob of any release. Like bosh-dns, it takes no version for 0, and passes over a record whose values
// do not fit the keys.
func Parse(text []byte) (*dnsblob.Zone, error) {
	var parsed file
	if err := json.Unmarshal(text, &parsed); err != nil {
		return nil, errors.New(files.JSONProblem(text, err))
	}
	if parsed.Infos == nil && parsed.Records == nil {
		return nil, errors.New(`it has no "record_infos"`)
	}
	if parsed.Version < 0 {
		return nil, errors.New(`its "version" is negative`)
	}
	zone := &dnsblob.Zone{
		Version: parsed.Version,
		Entries: make([]dnsblob.Entry, 0, len(parsed.Infos)),
		Aliases: parsed.Aliases.list(),
		Indexed: []dnsblob.Host{},
	}
	row := make([]cell, len(parsed.Keys))
	for i, raw := range parsed.Infos {
		clear(row)
		if raw[0] != '[' && raw[0] != 'n' {
			return nil, fmt.Errorf(`record %d in "record_infos" is not a list`, i+1)
		}
		err := json.Unmarshal(raw, &row)
		if err == nil && len(row) == len(parsed.Keys) {
			zone.Entries = append(zone.Entries, entryOf(parsed.Keys, row))
		}
	}
	for _, pair := range parsed.Records {
		label, _, _ := strings.Cut(pair[1], ".")
		if label != "" && strings.Trim(label, "0123456789") == "" {
			zone.Indexed = append(zone.Indexed, dnsblob.Host{IP: pair[0], Name: pair[1]})
		}
	}
	return zone, nil
}

func entryOf(keys []string, row []cell) dnsblob.Entry {
	value := func(key string) cell {
		if i := slices.Index(keys, key); i >= 0 {
			return row[i]
		}
		return cell{}
	}
	return dnsblob.Entry{
		UUID: value("id").text, Group: value("instance_group").text, Network: value("network").text,
		Deployment: value("deployment").text, Domain: value("domain").text, IP: value("ip").text,
		AgentID: value("agent_id").text, Index: value("instance_index").text, InstanceID: value("num_id").text,
		AZID: value("az_id").text, NetworkID: value("network_id").text, GroupIDs: value("group_ids").list,
	}
}

// VersionIn returns the version as an agent reads it, or 0. An agent reads no other key, so it keeps a file that is
// otherwise unusable until it is sent a later version.
func VersionIn(text []byte) int64 {
	var file struct{ Version int64 }
	if json.Unmarshal(text, &file) != nil {
		return 0
	}
	return max(0, file.Version)
}
