package dnsblob

import (
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/ipaddr"
)

// Address is an IP on a network. Network is empty where only the API told of it.
type Address struct {
	Network string `json:"network"`
	IP      string `json:"ip"`
}

func (r Record) address() Address { return Address{Network: r.Network, IP: ipaddr.Canonical(r.IP)} }

// outlivedItsVM reports whether the record was written for an earlier VM of an instance that has an active one.
func (r Record) outlivedItsVM(instance *Instance) bool {
	isItsVM := func(vm VM) bool { return vm.Active && (vm.AgentID == r.AgentID || vm.AgentID == "") }
	switch {
	case !instance.isRunning():
		return false
	case r.AgentID == "":
		// A deploy blanks the agent of a stopped instance, and old directors wrote none. Only the address can tell.
		return len(instance.Addresses) > 0 && !instance.has(r.address()) && instance.knowsAddressOn(r.Network)
	}
	return !slices.ContainsFunc(instance.VMs, isItsVM)
}

func (i *Instance) has(address Address) bool {
	return slices.ContainsFunc(i.Addresses, func(own Address) bool { return ipaddr.Canonical(own.IP) == address.IP })
}

func (i *Instance) knowsAddressOn(network string) bool {
	return slices.ContainsFunc(i.Addresses, func(own Address) bool { return own.Network == network })
}

// Unconfirmed returns the running instances that have no record written for their active VM. They are few, and only
// they need Addresses and Errand filled in.
func (s *Snapshot) Unconfirmed() (instances []*Instance) {
	agents := make(map[int64]string, len(s.Records))
	for _, record := range s.Records {
		agents[record.InstanceID] = record.AgentID
	}
	for instance, vm := range s.Receivers() {
		if agent, recorded := agents[instance.ID]; !recorded || agent != vm.AgentID {
			instances = append(instances, instance)
		}
	}
	return instances
}

// namedRecord is a record with its instance.
type namedRecord struct {
	Record
	instance *Instance
}

// recordTables is the instances and their records.
type recordTables struct {
	instances []Instance
	records   []Record
}

func (s *Snapshot) recordTables() recordTables { return recordTables{s.Instances, s.Records} }

func (t recordTables) where(matches func(Record, *Instance) bool) (records []namedRecord) {
	instances := indexInstances(t.instances)
	for _, record := range t.records {
		if instance := instances[record.InstanceID]; instance != nil && matches(record, instance) {
			records = append(records, namedRecord{record, instance})
		}
	}
	return records
}

// occupantsOf finds the running instances that now have the addresses of these records.
func (t recordTables) occupantsOf(records []namedRecord) map[Address]*Instance {
	if len(records) == 0 {
		return nil
	}
	occupants := make(map[Address]*Instance, len(records))
	for _, record := range records {
		occupants[record.address()] = nil
	}
	claim := func(address Address, instance *Instance) {
		if _, wanted := occupants[address]; wanted {
			occupants[address] = instance
		}
	}
	instances := indexInstances(t.instances)
	for _, record := range t.records {
		instance := instances[record.InstanceID]
		if instance != nil && instance.isRunning() && !record.outlivedItsVM(instance) {
			claim(record.address(), instance)
		}
	}
	for instance := range Receivers(t.instances) {
		for _, address := range instance.Addresses {
			claim(Address{Network: address.Network, IP: ipaddr.Canonical(address.IP)}, instance)
		}
	}
	return occupants
}

// aboutRecords returns the finding for records, or nothing if there are none.
func (f Finding) aboutRecords(records []namedRecord) []Finding {
	if len(records) == 0 {
		return nil
	}
	for _, record := range records {
		f.Rows = append(f.Rows, record.ID)
		f.Instances = append(f.Instances, record.instance.Name())
	}
	return []Finding{f}
}

// instancesOf lists each instance once, in the order of the records.
func instancesOf(records []namedRecord) (instances []*Instance) {
	seen := map[*Instance]bool{}
	for _, record := range records {
		if !seen[record.instance] {
			seen[record.instance] = true
			instances = append(instances, record.instance)
		}
	}
	return instances
}

func nowBelongsTo(record namedRecord, occupant *Instance) string {
	return fmt.Sprintf("%s now belongs to %s", record.IP, occupant.Name())
}
