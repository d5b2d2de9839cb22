package store

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// markerPrefix starts the id of every made-up agent. Other releases of the tool look for it too.
const markerPrefix = "bosh-dns-repair-canary-"

// Marker is the acknowledgement of a made-up agent, which sync-dns deletes at the end of a pass. Its name lists the
// acknowledgements that the same probe lowers, so that no run takes those for VMs that lag.
type Marker struct {
	RowID int64  `db:"id"`
	Name  string `db:"agent_id"`
}

// NewMarker names a marker. The VMs in lowered all stand at one version, and expires is by the database's clock.
func NewMarker(expires time.Time, nonce uint32, lowered []dnsblob.VM) Marker {
	name := fmt.Sprintf("%s%d-%08x", markerPrefix, expires.Unix(), nonce)
	for _, vm := range lowered {
		name += fmt.Sprintf("-%d.%d", vm.AckID, vm.Acked)
	}
	return Marker{Name: name}
}

func (m Marker) fields() []string {
	return strings.Split(strings.TrimPrefix(m.Name, markerPrefix), "-")
}

// Expired reports whether the run that made the marker must have ended.
func (m Marker) Expired(databaseTime time.Time) bool {
	expiry, err := strconv.ParseInt(m.fields()[0], 10, 64)
	return err == nil && databaseTime.Unix() > expiry
}

// Lowered is the acknowledgements that probes have lowered: the version that each stood at, by its id.
type Lowered map[int64]int64

// LoweredBy reads the markers' names.
func LoweredBy(markers []Marker) Lowered {
	lowered := Lowered{}
	for _, marker := range markers {
		for _, field := range marker.fields() {
			var id, version int64
			if _, err := fmt.Sscanf(field, "%d.%d", &id, &version); err == nil {
				lowered[id] = max(lowered[id], version)
			}
		}
	}
	return lowered
}

// Undo returns the VM as it would stand without any probe.
func (l Lowered) Undo(vm dnsblob.VM) dnsblob.VM {
	if version, lowered := l[vm.AckID]; lowered && vm.Acked == version-1 {
		vm.Acked = version
	}
	return vm
}

// UndoIn applies Undo to every VM of a snapshot.
func (l Lowered) UndoIn(snapshot *dnsblob.Snapshot) {
	for _, instance := range snapshot.Instances {
		for i, vm := range instance.VMs {
			instance.VMs[i] = l.Undo(vm)
			snapshot.Counters.HighestAck = max(snapshot.Counters.HighestAck, instance.VMs[i].Acked)
		}
	}
}
