package e2e

import (
	"fmt"
	"strings"

	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// series is a table s with a column n that counts from 1, in SQL that every engine takes.
func series(count int) string {
	const digit = "(SELECT 0 AS d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 UNION ALL SELECT 5" +
		" UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9)"
	var tables, terms []string
	for unit := 1; unit <= count; unit *= 10 {
		tables, terms = append(tables, fmt.Sprintf("%s t%d", digit, unit)), append(terms, fmt.Sprintf("t%d.d * %[1]d", unit))
	}
	sum := strings.Join(terms, " + ")
	return fmt.Sprintf("(SELECT 1 + %s AS n FROM %s WHERE %[1]s < %[3]d) s", sum, strings.Join(tables, ", "), count)
}

// fill makes an empty director a healthy one, with that many VMs in 20 deployments and five tombstones a VM.
func (l *lab) fill(vms int) {
	const uuid = "CONCAT('%s-0000-4000-8000-', LPAD(CONCAT(%s, ''), 12, '0'))"
	l.sql("INSERT INTO deployments (id, name, manifest) SELECT n, CONCAT('deployment-', n), REPEAT('m', 50000) FROM " + series(20))
	l.sql(`INSERT INTO instances (id, job, "index", deployment_id, state, uuid, spec_json, variable_set_id)
		SELECT n, CONCAT('group-', n % 7), n, 1 + n % 20, 'started', ` + fmt.Sprintf(uuid, "11111111", "n") + `, REPEAT('s', 4000), 1 FROM ` + series(vms))
	l.sql("INSERT INTO vms (instance_id, agent_id, active, created_at) SELECT id, "+fmt.Sprintf(uuid, "22222222", "id")+", true, ? FROM instances", l.DB.Ago(1e12))
	l.sql(`INSERT INTO local_dns_records (ip, az, instance_group, network, deployment, instance_id, agent_id, domain)
		SELECT CONCAT('127.1.', FLOOR(i.id / 250), '.', i.id % 250), 'z1', i.job, 'default', d.name, i.id, v.agent_id, 'bosh'
		FROM instances i JOIN deployments d ON d.id = i.deployment_id JOIN vms v ON v.instance_id = i.id`)
	l.sql("INSERT INTO local_dns_records (ip) SELECT CONCAT(" + fmt.Sprintf(uuid, "33333333", "n") + ", '-tombstone') FROM " + series(5*vms))
	for _, row := range fix.Healthy.Rows {
		must(l.t, l.DB.AddRow(row, nil))
	}
	must(l.t, l.DB.SetNextID("local_dns_blobs", 6043))
	l.sql("INSERT INTO agent_dns_versions (agent_id, dns_version) SELECT agent_id, 6042 FROM vms")
	if l.DB.Server.Engine == fix.Postgres {
		l.sql("VACUUM ANALYZE")
	}
}
