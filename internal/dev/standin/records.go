package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// recordsFile is a blob, and a VM's records.json.
type recordsFile struct {
	Records [][2]string              `json:"records"`
	Version int64                    `json:"version"`
	Keys    []string                 `json:"record_keys"`
	Infos   []json.RawMessage        `json:"record_infos"`
	Aliases map[string][]aliasTarget `json:"aliases"`
}

type aliasTarget struct {
	RootDomain  string  `json:"root_domain"`
	GroupID     string  `json:"group_id"`
	Placeholder *string `json:"placeholder_type"`
}

// marks are the highest ids that a blob was made from.
type marks struct{ records, aliases int64 }

type recordRow struct {
	InstanceID                                        int64 `db:"instance_id"`
	Position                                          int64
	UUID, IP, Job, Network, Deployment, Domain, Agent string
}

type groupRow struct {
	ID               int64
	Name, Deployment string
}

// render reads the marks before the rows, so that a blob never claims a change that it lacks.
func (d *Director) render() (file recordsFile, at marks, err error) {
	file = recordsFile{Records: [][2]string{}, Infos: []json.RawMessage{}, Aliases: map[string][]aliasTarget{}}
	file.Keys = strings.Fields(
		"id num_id instance_group group_ids az az_id network network_id deployment ip domain agent_id instance_index")
	var rows []recordRow
	var groups []groupRow
	err = errors.Join(
		d.DB.Get(&at.records, "SELECT COALESCE(MAX(id), 0) FROM local_dns_records"),
		d.DB.Select(&rows, d.DB.Translate(`SELECT r.instance_id, i."index" AS "position", i.uuid, r.ip,
			r.instance_group AS job, r.network, r.deployment,
			COALESCE(r.domain, 'bosh') AS domain, COALESCE(r.agent_id, '') AS agent
			FROM local_dns_records r JOIN instances i ON i.id = r.instance_id ORDER BY r.id`)))
	if d.DB.Release != sqlfixtures.V262 {
		err = errors.Join(err, d.DB.Select(&groups,
			"SELECT g.id, g.name, d.name AS deployment FROM local_dns_encoded_groups g JOIN deployments d ON d.id = "+
				"g.deployment_id"))
	}
	if d.DB.Release.Major() >= 269 {
		err = errors.Join(err, d.DB.Get(&at.aliases, "SELECT COALESCE(MAX(id), 0) FROM local_dns_aliases"),
			d.addAliases(file.Aliases))
	}
	for _, row := range rows {
		d.addRecord(&file, row, groups)
	}
	return file, at, err
}

func (d *Director) addAliases(into map[string][]aliasTarget) error {
	var rows []struct {
		Domain, Target string
		Placeholder    *string
	}
	err := d.DB.Select(&rows, "SELECT domain, group_id AS target, placeholder_type AS placeholder FROM "+
		"local_dns_aliases WHERE deployment_id IS NOT NULL")
	for _, row := range rows {
		into[row.Domain] = append(into[row.Domain],
			aliasTarget{RootDomain: sqlfixtures.Domain, GroupID: row.Target, Placeholder: row.Placeholder})
	}
	return err
}

func (d *Director) addRecord(file *recordsFile, row recordRow, groups []groupRow) {
	spell := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }
	var groupIDs []string
	for _, group := range groups {
		if group.Name == row.Job && group.Deployment == row.Deployment {
			groupIDs = append(groupIDs, fmt.Sprintf(`"%d"`, group.ID))
		}
	}
	suffix := "." + spell(row.Job) + "." + spell(row.Network) + "." + spell(row.Deployment) + "." + row.Domain
	file.Records = append(file.Records, [2]string{row.IP, row.UUID + suffix})
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.IncludeIndex {
		file.Records = append(file.Records, [2]string{row.IP, fmt.Sprint(row.Position, suffix)})
	}
	file.Infos = append(file.Infos,
		fmt.Appendf(nil, `[%q,"%d",%q,[%s],"z1","1",%q,"1",%q,%q,%q,%q,%d]`, row.UUID, row.InstanceID,
			spell(row.Job), strings.Join(groupIDs, ","), spell(row.Network), spell(row.Deployment), row.IP, row.Domain,
			row.Agent, row.Position))
}
