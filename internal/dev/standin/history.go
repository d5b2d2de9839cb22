package standin

import (
	"crypto/sha1"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// These are things that happen to a director in the ordinary course, with what each leaves in its tables.

// ErrDiskWillNotAttach is how FailUpdate's task ends.
var ErrDiskWillNotAttach = errors.New("the disk will not attach")

// FailUpdate replaces the instance's VM with one at ip on a manual network, and fails before the record is rewritten.
// On a dynamic network, where ip is empty, nothing in the tables has the new address.
func (d *Director) FailUpdate(vm sqlfixtures.VM, ip string) (sqlfixtures.VM, error) {
	vm.AgentID = uuid.NewString()
	vm.IP = ip
	err := d.InTask("update_deployment", vm.Deployment, func() error {
		if err := errors.Join(d.deleteVM(vm), d.DB.Boot(vm, 0), d.reserve(vm)); err != nil {
			return err
		}
		return ErrDiskWillNotAttach
	})
	if errors.Is(err, ErrDiskWillNotAttach) {
		err = nil
	}
	return vm, err
}

func (d *Director) deleteVM(vm sqlfixtures.VM) error {
	_, addressErr := d.DB.Run("DELETE FROM ip_addresses WHERE instance_id = ?", vm.InstanceID)
	_, err := d.DB.Run("DELETE FROM vms WHERE instance_id = ?", vm.InstanceID)
	return errors.Join(addressErr, err)
}

// reserve writes the address as the release does: a number, or at v283 a prefix.
func (d *Director) reserve(vm sqlfixtures.VM) error {
	if vm.IP == "" {
		return nil
	}
	d.mutex.Lock()
	d.addresses[vm.UUID] = vm.IP
	d.mutex.Unlock()
	address := netip.MustParseAddr(vm.IP)
	written := new(big.Int).SetBytes(address.AsSlice()).String()
	if d.DB.Release == sqlfixtures.V283 {
		written = netip.PrefixFrom(address, address.BitLen()).String()
	}
	insert := `INSERT INTO ip_addresses (network_name, instance_id, address_str, vm_id)
		VALUES (?, ?, ?, (SELECT MAX(id) FROM vms))`
	if d.DB.Release == sqlfixtures.V262 {
		insert = "INSERT INTO ip_addresses (network_name, instance_id, address) VALUES (?, ?, ?)"
	}
	_, err := d.DB.Run(insert, sqlfixtures.Network, vm.InstanceID, written)
	return err
}

// DeployAt is Deploy for a VM that is handed a certain address.
func (d *Director) DeployAt(deployment, group, ip string) (sqlfixtures.VM, error) {
	vm, err := d.DB.AddVM(deployment, group, 0)
	if err != nil {
		return vm, err
	}
	vm.IP = ip
	return vm, d.Redeploy(vm)
}

// Redeploy is a deploy's work on one instance: it writes the record from the instance's settings, even for one that
// is stopped with --hard. It passes over an ignored instance.
func (d *Director) Redeploy(vm sqlfixtures.VM) error {
	return d.InTask("update_deployment", vm.Deployment, func() error {
		var ignored bool
		err := d.DB.Get(&ignored, d.DB.Translate(`SELECT "ignore" FROM instances WHERE id = ?`), vm.InstanceID)
		if err != nil || ignored {
			return err
		}
		_, err = d.DB.Run("DELETE FROM local_dns_records WHERE instance_id = ?", vm.InstanceID)
		return errors.Join(err, d.DB.AddRecord(vm), d.Publish(nil))
	})
}

// StopHard is `bosh stop --hard` on a dynamic network: the record stays, and the address is free.
func (d *Director) StopHard(vm sqlfixtures.VM) error {
	_, err := d.DB.Run("UPDATE instances SET state = 'detached' WHERE id = ?", vm.InstanceID)
	return errors.Join(err, d.deleteVM(vm))
}

// Start is `bosh start` after StopHard. The new VM is handed ip.
func (d *Director) Start(vm sqlfixtures.VM, ip string) error {
	vm.AgentID = uuid.NewString()
	vm.IP = ip
	_, err := d.DB.Run("UPDATE instances SET state = 'started' WHERE id = ?", vm.InstanceID)
	return errors.Join(err, d.DB.Boot(vm, 0), d.Redeploy(vm))
}

// KeepErrandAlive is `bosh run-errand --keep-alive`, which on v268.4.0 to v270.10 writes no record.
func (d *Director) KeepErrandAlive(deployment, group string) (sqlfixtures.VM, error) {
	vm, err := d.DB.AddVM(deployment, group, time.Minute/2)
	if err != nil {
		return vm, err
	}
	d.mutex.Lock()
	d.errands[vm.UUID] = true
	d.mutex.Unlock()
	if d.DB.Release == sqlfixtures.V268 || d.DB.Release == sqlfixtures.V270 {
		return vm, nil
	}
	return vm, d.Redeploy(vm)
}

// LeaveAsUpgraded makes the planted rows what an upgrade from v268 leaves: the version was the highest record id, the
// digest is a bare SHA-1, and the migration has filled in records_version with 0.
func (d *Director) LeaveAsUpgraded() error {
	var rows []blob
	if err := d.DB.Select(&rows, selectBlobs+" ORDER BY d.version"); err != nil {
		return err
	}
	for _, row := range rows {
		text, readErr := os.ReadFile(d.Path(d.ObjectPath(row.BlobstoreID.String)))
		_, err := d.DB.Run("UPDATE blobs SET sha1 = ? WHERE id = ?", fmt.Sprintf("%x", sha1.Sum(text)), row.BlobID)
		if err := errors.Join(readErr, err); err != nil {
			return err
		}
	}
	_, err := d.DB.Run("UPDATE local_dns_blobs SET records_version = 0, aliases_version = 0")
	return errors.Join(err, d.DB.SetNextID("local_dns_records", rows[len(rows)-1].Version.Int64), d.DB.AddTombstone())
}

// SetIncludeIndex redeploys the director with that setting, which by itself publishes nothing.
func (d *Director) SetIncludeIndex(on bool) error {
	d.mutex.Lock()
	d.IncludeIndex = on
	d.mutex.Unlock()
	return d.Write(ConfigFile, d.config())
}

// SetRootDomain redeploys the director under that domain, and then every deployment.
func (d *Director) SetRootDomain(domain string) error {
	section := fmt.Sprintf(`"dns":{"domain_name":%q},"local_dns"`, domain)
	_, err := d.DB.Run("UPDATE local_dns_records SET domain = ? WHERE instance_id IS NOT NULL", domain)
	return errors.Join(err, d.Write(ConfigFile, strings.Replace(d.config(), `"local_dns"`, section, 1)),
		d.ForcePublish())
}
