package store

import (
	"context"
	"database/sql"
	"slices"

	"github.com/jmoiron/sqlx"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// names shares one copy of the text that thousands of rows repeat.
type names map[string]string

func (n names) of(raw sql.RawBytes) string {
	name, seen := n[string(raw)]
	if !seen {
		name = string(raw)
		n[name] = name
	}
	return name
}

func (s *Store) readInstances(ctx context.Context, tx *sqlx.Tx, into *dnsblob.Snapshot) error {
	var (
		shared            = names{}
		instance          dnsblob.Instance
		vm                dnsblob.VM
		deployment, group sql.RawBytes
		hasVM             bool
		created           sql.NullTime
	)
	return eachRow(ctx, tx, `SELECT i.id, d.name, i.job, COALESCE(i.uuid, ''), `+s.dialect.index+`,
		i.state = 'detached', i.compilation IS TRUE, `+s.columns.or("instances.ignore", "i.ignore", "FALSE")+` IS TRUE,
		v.id IS NOT NULL, COALESCE(v.agent_id, ''), v.active IS TRUE,
		`+s.columns.or("vms.created_at", "v.created_at", "NULL")+`, COALESCE(a.id, 0), COALESCE(a.dns_version, 0)
		FROM instances i JOIN deployments d ON d.id = i.deployment_id LEFT JOIN vms v ON v.instance_id = i.id
		LEFT JOIN agent_dns_versions a ON a.agent_id = v.agent_id ORDER BY i.id`,
		func(rows *sql.Rows) error {
			err := rows.Scan(&instance.ID, &deployment, &group, &instance.UUID, &instance.Index, &instance.Detached,
				&instance.Compilation, &instance.Ignored, &hasVM, &vm.AgentID, &vm.Active,
				&created, &vm.AckID, &vm.Acked)
			if n := len(into.Instances); n == 0 || into.Instances[n-1].ID != instance.ID {
				instance.Deployment = shared.of(deployment)
				instance.Group = shared.of(group)
				instance.VMs = []dnsblob.VM{}
				into.Instances = append(into.Instances, instance)
			}
			if last := &into.Instances[len(into.Instances)-1]; hasVM {
				vm.CreatedAt = created.Time.UTC()
				last.VMs = append(last.VMs, vm)
			}
			return err
		})
}

func (s *Store) readRecords(ctx context.Context, tx *sqlx.Tx, into *dnsblob.Snapshot) error {
	var (
		shared                             = names{}
		record                             dnsblob.Record
		group, network, deployment, domain sql.RawBytes
	)
	into.Records = slices.Grow(into.Records, len(into.Instances))
	err := eachRow(ctx, tx, `SELECT id, instance_id, ip, instance_group, network, deployment, domain,
		COALESCE(agent_id, '') FROM local_dns_records WHERE instance_id IS NOT NULL ORDER BY id`,
		func(rows *sql.Rows) error {
			err := rows.Scan(&record.ID, &record.InstanceID, &record.IP, &group, &network, &deployment, &domain,
				&record.AgentID)
			record.Group = shared.of(group)
			record.Network = shared.of(network)
			record.Deployment = shared.of(deployment)
			record.Domain = shared.of(domain)
			into.Records = append(into.Records, record)
			return err
		})
	if err != nil {
		return err
	}
	return s.readAddresses(ctx, tx, into)
}

func (s *Store) readAliases(ctx context.Context, tx *sqlx.Tx, into *dnsblob.Snapshot) error {
	if s.director.Schema == dnsblob.SchemaV262 {
		return nil
	}
	return tx.SelectContext(ctx, &into.Aliases, `SELECT COALESCE(domain, '') AS name,
		COALESCE(group_id, '') AS group_id, COALESCE(placeholder_type, '') AS placeholder,
		COALESCE(health_filter, '') AS health_filter
		FROM local_dns_aliases WHERE deployment_id IS NOT NULL ORDER BY id`)
}
