package sqlfixtures

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
)

// Network and Domain are where every fixture VM lives.
const (
	Network = "default"
	Domain  = "bosh"
)

// VM is an instance with one active VM.
type VM struct {
	InstanceID        int64
	Deployment, Group string
	UUID, AgentID, IP string
}

// Name returns deployment/group/uuid.
func (v VM) Name() string { return v.Deployment + "/" + v.Group + "/" + v.UUID }

// Ago returns a time for a timestamp column: UTC, to the microsecond on PostgreSQL and to the second on MySQL.
func (d *Database) Ago(age time.Duration) time.Time {
	precision := time.Microsecond
	if d.Server.Engine == MySQL {
		precision = time.Second
	}
	return time.Now().UTC().Add(-age).Truncate(precision)
}

// AddVM adds an instance and its VM, created age ago, with no record and no acknowledgement yet.
func (d *Database) AddVM(deployment, group string, age time.Duration) (VM, error) {
	deploymentID, err := d.findOrAdd("deployments", "name = ?", "(name) VALUES (?)", deployment)
	if err != nil {
		return VM{}, err
	}
	var index int64
	count := d.Translate("SELECT COUNT(*) FROM instances WHERE deployment_id = ? AND job = ?")
	if err := d.Get(&index, count, deploymentID, group); err != nil {
		return VM{}, err
	}
	// Names are made from the position, so that output is the same on every run.
	seed := fmt.Sprint(deployment, "/", group, "/", d.instances.Add(1))
	vm := VM{Deployment: deployment, Group: group, UUID: uuid.NewSHA1(uuid.NameSpaceDNS, []byte(seed)).String(),
		AgentID: uuid.NewSHA1(uuid.NameSpaceOID, []byte(seed)).String()}
	vm.InstanceID, err = d.Insert(`INSERT INTO instances
		(job, "index", deployment_id, state, uuid, availability_zone, variable_set_id)
		VALUES (?, ?, ?, 'started', ?, 'z1', 1)`, group, index, deploymentID, vm.UUID)
	if err != nil {
		return VM{}, err
	}
	vm.IP = fmt.Sprintf("127.10.%d.%d", vm.InstanceID/250, vm.InstanceID%250+1)
	return vm, d.Boot(vm, age)
}

// Boot gives the instance its active VM.
func (d *Database) Boot(vm VM, age time.Duration) (err error) {
	if d.Release == V262 {
		_, err = d.Run("INSERT INTO vms (instance_id, agent_id, cid, active) VALUES (?, ?, ?, true)", vm.InstanceID,
			vm.AgentID, "vm-"+vm.AgentID)
		return err
	}
	_, err = d.Run("INSERT INTO vms (instance_id, agent_id, cid, active, created_at) VALUES (?, ?, ?, true, ?)",
		vm.InstanceID, vm.AgentID, "vm-"+vm.AgentID, d.Ago(age))
	return err
}

// AddRecord gives the VM its DNS record, and the numbers that short names use.
func (d *Database) AddRecord(vm VM) error {
	if d.Release != V262 {
		_, azErr := d.findOrAdd("local_dns_encoded_azs", "name = ?", "(name) VALUES (?)", "z1")
		_, networkErr := d.findOrAdd("local_dns_encoded_networks", "name = ?", "(name) VALUES (?)", Network)
		_, groupErr := d.GroupID(vm.Deployment, vm.Group, "instance-group")
		if err := errors.Join(azErr, networkErr, groupErr); err != nil {
			return err
		}
	}
	_, err := d.Run(`INSERT INTO local_dns_records
		(ip, az, instance_group, network, deployment, instance_id, agent_id, domain)
		VALUES (?, 'z1', ?, ?, ?, ?, ?, ?)`, vm.IP, vm.Group, Network, vm.Deployment, vm.InstanceID, vm.AgentID, Domain)
	return err
}

// GroupID returns the number of an "instance-group" or a "link", and makes one if need be.
func (d *Database) GroupID(deployment, name, kind string) (int64, error) {
	const deploymentID = "(SELECT id FROM deployments WHERE name = ?)"
	return d.findOrAdd("local_dns_encoded_groups", "name = ? AND type = ? AND deployment_id = "+deploymentID,
		"(name, type, deployment_id) VALUES (?, ?, "+deploymentID+")", name, kind, deployment)
}

// AddTombstone forces the next publish, as the director does.
func (d *Database) AddTombstone() error {
	_, err := d.Run("INSERT INTO local_dns_records (ip) VALUES (?)", uuid.NewString()+"-tombstone")
	return err
}

// AddTask adds a task whose worker last checked in age ago.
func (d *Database) AddTask(kind, state, deployment string, age time.Duration) (int64, error) {
	return d.Insert(`INSERT INTO tasks (state, timestamp, description, checkpoint_time, type, deployment_name)
		VALUES (?, ?, ?, ?, ?, NULLIF(?, ''))`, state, d.Ago(age), kind, d.Ago(age), kind, deployment)
}

func (d *Database) findOrAdd(table, where, values string, args ...any) (id int64, err error) {
	d.naming.Lock()
	defer d.naming.Unlock()
	err = d.Get(&id, d.Translate("SELECT id FROM "+table+" WHERE "+where), args...)
	if errors.Is(err, sql.ErrNoRows) {
		return d.Insert("INSERT INTO "+table+" "+values, args...)
	}
	return id, err
}
