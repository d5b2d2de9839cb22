package sim

import (
	"context"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// writeAlone is one statement that commits by itself.
func (d *database) writeAlone(ctx context.Context, write func(*tables) (matched bool)) (matched bool, err error) {
	err = d.query(ctx, writing, func() error {
		to := d.reach(d.world.serverForWrites())
		if to.standby {
			return errReadOnly
		}
		d.checkMayWrite()
		matched = write(&to.tables)
		return nil
	})
	return matched && err == nil, err
}

func (d *database) AddMarker(ctx context.Context, marker store.Marker) (rowID int64, err error) {
	_, err = d.writeAlone(ctx, func(t *tables) bool {
		rowID = take(&t.nextAck)
		t.acks = append(t.acks, ack{id: rowID, agent: marker.Name, writer: d.run, marker: true})
		d.world.logf("%s adds the marker %s", d.run, marker.Name)
		return true
	})
	if err != nil {
		return 0, err
	}
	return rowID, nil
}

func (d *database) RemoveMarker(ctx context.Context, marker store.Marker) (bool, error) {
	if marker.RowID == 0 {
		err := d.query(ctx, reading, func() error {
			if row := d.world.serverForWrites().ack(marker.Name); row != nil {
				marker.RowID = row.id
			}
			return nil
		})
		if err != nil || marker.RowID == 0 {
			return false, err
		}
	}
	return d.writeAlone(ctx, func(t *tables) bool {
		before := len(t.acks)
		t.acks = slices.DeleteFunc(t.acks, func(row ack) bool {
			return row.id == marker.RowID && row.agent == marker.Name
		})
		d.world.logf("%s removes the marker %s: %t", d.run, marker.Name, len(t.acks) < before)
		return len(t.acks) < before
	})
}

func (d *database) MoveAck(ctx context.Context, vm dnsblob.VM, from, to int64) (bool, error) {
	if to > from {
		d.comeTo(onPutBack)
	}
	return d.writeAlone(ctx, func(t *tables) bool { return d.move(t, vm, from, to) })
}

func (d *database) LowerAck(ctx context.Context, vm dnsblob.VM, readOn store.Server) (bool, error) {
	lowered, err := d.writeAlone(ctx, func(t *tables) bool {
		return d.connections == readOn.Connection && d.move(t, vm, vm.Acked, vm.Acked-1)
	})
	if lowered {
		d.comeTo(onLower)
	}
	return lowered, err
}

func (d *database) move(t *tables, vm dnsblob.VM, from, to int64) (matched bool) {
	row := t.ack(vm.AgentID)
	matched = row != nil && row.id == vm.AckID && row.version == from
	d.world.logf("%s moves %s from %d to %d: %t", d.run, vm.AgentID, from, to, matched)
	if matched {
		row.version = to
		d.noteMove(row, from)
	}
	return matched
}
