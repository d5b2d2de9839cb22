package store

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// firstVM also returns the server that it was read on.
func (f fixture) firstVM() (dnsblob.VM, Server) {
	f.t.Helper()
	seen, err := f.Deliveries(f.t.Context())
	must(f.t, err)
	return seen.Instances[0].VMs[0], seen.Server
}

func (f fixture) acked(vm dnsblob.VM) int64 {
	return f.number(fmt.Sprint("SELECT dns_version FROM agent_dns_versions WHERE id = ", vm.AckID))
}

func (f fixture) matched(matched bool, err error) bool {
	f.t.Helper()
	must(f.t, err)
	return matched
}

func TestAProbesWriteCountsOnlyIfItMatchedItsRow(t *testing.T) {
	onEachServer(t, fix.V283, fix.Healthy, func(t *testing.T, f fixture) {
		ctx := t.Context()
		vm, server := f.firstVM()
		otherAgent, otherRow := vm, vm
		otherAgent.AgentID = `'\" OR 1 = 1 --`
		otherRow.AckID++
		equal(t, "moved from another version", f.matched(f.MoveAck(ctx, vm, 6000, 5999)), false)
		equal(t, "moved for another agent", f.matched(f.MoveAck(ctx, otherAgent, 6042, 6041)), false)
		equal(t, "moved in another row", f.matched(f.MoveAck(ctx, otherRow, 6042, 6041)), false)
		equal(t, "the lowest acknowledgement", f.number("SELECT MIN(dns_version) FROM agent_dns_versions"), 6042)

		equal(t, "lowered", f.matched(f.LowerAck(ctx, vm, server)), true)
		equal(t, "lowered again", f.matched(f.LowerAck(ctx, vm, server)), false)
		equal(t, "the acknowledgement", f.acked(vm), 6041)

		f.sql("UPDATE agent_dns_versions SET dns_version = 6043") // a publish has reached it
		equal(t, "put back over a later version", f.matched(f.MoveAck(ctx, vm, 6041, 6042)), false)
		equal(t, "the acknowledgement", f.acked(vm), 6043)
	})
}

func TestAnAcknowledgementIsLoweredOnlyOverTheConnectionThatReadIt(t *testing.T) {
	onEachServer(t, fix.V283, fix.Healthy, func(t *testing.T, f fixture) {
		vm, before := f.firstVM()
		f.wire.cut()
		var after Server
		for range 3 { // a driver may need one failure to notice
			if now, err := f.Now(t.Context()); err == nil {
				after = now.Server
			}
		}
		equal(t, "lowered over a new connection", f.matched(f.LowerAck(t.Context(), vm, before)), false)
		equal(t, "the acknowledgement", f.acked(vm), 6042)
		equal(t, "lowered after a new read", f.matched(f.LowerAck(t.Context(), vm, after)), true)
	})
}

func TestAMarkerIsRemovedOnceAndTakesNoOtherRow(t *testing.T) {
	onEachServer(t, fix.V283, fix.Healthy, func(t *testing.T, f fixture) {
		ctx := t.Context()
		vm, _ := f.firstVM()
		for _, byName := range []bool{false, true} {
			marker := NewMarker(time.Unix(1, 0), 7, []dnsblob.VM{vm})
			rowID, err := f.AddMarker(ctx, marker)
			must(t, err)
			seen, err := f.Deliveries(ctx)
			must(t, err)
			equal(t, "the markers read", fmt.Sprint(seen.Markers), fmt.Sprint([]Marker{{RowID: rowID, Name: marker.Name}}))
			equal(t, "a VM's row was removed", f.matched(f.RemoveMarker(ctx, Marker{RowID: vm.AckID, Name: marker.Name})), false)
			if !byName {
				marker.RowID = rowID
			}
			equal(t, "removed", f.matched(f.RemoveMarker(ctx, marker)), true)
			equal(t, "removed again", f.matched(f.RemoveMarker(ctx, marker)), false)
		}
		equal(t, "acknowledgements", f.number("SELECT COUNT(*) FROM agent_dns_versions"), 3)
	})
}

func TestAUserWhoMayOnlyReadIsToldApartFromALostAnswer(t *testing.T) {
	onEachServer(t, fix.V283, fix.Healthy, func(t *testing.T, f fixture) {
		login, err := f.db.NewUser("reader-password", fix.Access{})
		must(t, err)
		marker := NewMarker(time.Unix(1, 0), 7, nil)
		_, err = f.connectAs(login).AddMarker(t.Context(), marker)
		equal(t, "denied", errors.Is(err, ErrDenied), true)

		f.wire.before(f.wire.cut, "INSERT INTO")
		_, err = f.AddMarker(t.Context(), marker)
		equal(t, "failed, and not denied", err != nil && !errors.Is(err, ErrDenied), true)
	})
}
