package standin

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

var errNilBlob = errors.New("undefined method `blobstore_id' for nil:NilClass")

// process is sync-dns under monit.
type process struct {
	mutex   sync.Mutex
	stop    context.CancelFunc
	running sync.WaitGroup
	// pid is 0 while the process is stopped.
	pid, starts atomic.Int64
	threadRuns  atomic.Bool
	lostNATS    atomic.Bool
}

// StartSyncDNS starts the loop, which restarts after each crash as it would under monit.
func (d *Director) StartSyncDNS() {
	p := &d.process
	p.mutex.Lock()
	defer p.mutex.Unlock()
	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	d.boot()
	p.threadRuns.Store(true)
	p.running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(d.rest()):
				d.passIfLet()
			}
		}
	})
}

// StopSyncDNS is `monit stop`.
func (d *Director) StopSyncDNS() {
	p := &d.process
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.stop == nil {
		return
	}
	p.stop()
	p.running.Wait()
	d.betweenPasses(func() { p.threadRuns.Store(false) })
	p.stop = nil
	p.pid.Store(0)
	d.log("ERROR", "Shutting down bosh-director-sync-dns: TERM")
	d.log("ERROR", "Shutting down bosh-director-sync-dns: Thread terminated")
}

// StartDeadSyncDNS starts a process whose thread has died: monit says "running", and nothing ticks until a restart.
func (d *Director) StartDeadSyncDNS() {
	d.StopSyncDNS()
	d.process.mutex.Lock()
	defer d.process.mutex.Unlock()
	d.process.stop = func() {}
	d.boot()
}

// NATSOutage is an outage that has ended. Agents and workers reconnect, but sync-dns hears nothing until a restart.
func (d *Director) NATSOutage() { d.process.lostNATS.Store(true) }

func (d *Director) boot() {
	d.process.lostNATS.Store(false)
	pid := 1000 + d.process.starts.Add(1)
	d.process.pid.Store(pid)
	d.noteFailure(d.Write(PIDFile, fmt.Sprintln(pid)))
	d.log("INFO", fmt.Sprintf("Starting BOSH Director: %s (00000000)", d.DB.Release))
}

func (d *Director) crash(cause error) {
	defer d.Crashes.Add(1)
	d.appendTo(ErrorFile, "#<Thread:0x0001 run> terminated with exception (report_on_exception is true):\n"+
		"/var/vcap/packages/director/lib/dns_version_converger.rb:44:in `update_instances_based_on_strategy': "+
		cause.Error()+" (NoMethodError)\n")
	if d.DB.Release.Major() < 269 {
		d.process.threadRuns.Store(false)
		return
	}
	if d.DB.Release == sqlfixtures.V283 {
		d.log("ERROR", "Sync DNS SyncDnsScheduler exited unexpectedly: #<NoMethodError: "+cause.Error()+
			`> ["dns_version_converger.rb:43"]`)
	}
	d.log("ERROR", "Shutting down bosh-director-sync-dns: Thread terminated")
	d.boot()
}

// TickOnce is one turn of the loop. It lets the database decide what .latest is, and which VMs are stale.
func (d *Director) TickOnce() error {
	where := ""
	if d.DB.Release == sqlfixtures.V283 {
		where = " WHERE d.version IS NOT NULL"
	}
	var latest blob
	if err := d.DB.Get(&latest, selectBlobs+where+" ORDER BY d.version DESC LIMIT 1"); errors.Is(err, sql.ErrNoRows) {
		d.log("INFO", "No dns record sets detected, no instances will be updated.")
		d.Ticks.Add(1)
		return nil
	} else if err != nil {
		return err
	}
	d.log("INFO", "Selected strategy: ONLY_OUT_OF_DATE_SELECTOR")
	var stale []string
	selectStale := d.DB.Translate(selectReceivers + " AND (a.dns_version < ? OR a.dns_version IS NULL)")
	if err := d.DB.Select(&stale, selectStale, latest.Version); err != nil {
		return err
	}
	version := ""
	if latest.Version.Valid {
		version = fmt.Sprint(latest.Version.Int64)
	}
	d.log("INFO", fmt.Sprintf("Detected %d instances with outdated dns versions. Current dns version is %s", len(stale),
		version))
	if len(stale) > 0 && !latest.BlobID.Valid {
		return errNilBlob
	}
	heard := cmp.Or(int(d.BroadcastCapacity.Load()), len(stale))
	if d.process.lostNATS.Load() {
		heard = 0
	}
	d.broadcast(stale, heard, latest, d.log)
	_, err := d.DB.Run("DELETE FROM agent_dns_versions WHERE agent_id NOT IN (SELECT agent_id FROM vms)")
	if err != nil {
		return err
	}
	d.log("INFO", "Finished updating instances with latest dns versions. Elapsed time: 0.01")
	d.Ticks.Add(1)
	return nil
}

func (d *Director) log(level, message string) {
	if level != "INFO" || d.LogLevel == "debug" || d.LogLevel == "info" {
		d.appendTo(LogFile, fmt.Sprintf("%c, [%s #7] [] %5s -- Director: %s\n", level[0],
			time.Now().Format("2006-01-02T15:04:05.000000"), level, message))
	}
}

func (d *Director) appendTo(relative, text string) {
	file, err := os.OpenFile(d.Path(relative), os.O_APPEND|os.O_WRONLY|os.O_CREATE, 0o640)
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	d.noteFailure(err)
}
