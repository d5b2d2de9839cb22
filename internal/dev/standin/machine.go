package standin

import (
	"errors"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"
)

// jobs are the processes that monit lists besides sync-dns. The database is an outside one.
var jobs = []string{
	"nats", "blobstore_nginx", "director", "worker_1", "worker_2", "director_scheduler", "director_nginx",
}

// StopJob is `monit stop`, for any process but sync-dns.
func (d *Director) StopJob(name string) { d.setJob(name, "not monitored") }

// CrashJob leaves a process dead, with monit failing to start it.
func (d *Director) CrashJob(name string) { d.setJob(name, "Does not exist") }

// StopAllJobs is `monit stop all`. The database is an outside one, and stays up.
func (d *Director) StopAllJobs() {
	d.StopSyncDNS()
	d.StopAPI()
	for _, name := range jobs {
		d.StopJob(name)
	}
}

func (d *Director) setJob(name, status string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.jobsDown[name] = status
}

func (d *Director) isDown(name string) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.jobsDown[name] != ""
}

func (d *Director) monitStatus() string {
	var text strings.Builder
	row := func(key, value string) { fmt.Fprintf(&text, "  %-34s%s\n", key, value) }
	text.WriteString("The Monit daemon 5.2.5 uptime: 1m\n")
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, name := range jobs {
		fmt.Fprintf(&text, "\nProcess '%s'\n", name)
		if status := d.jobsDown[name]; status != "" {
			row("status", status)
		} else {
			row("status", "running")
		}
	}
	text.WriteString("\nProcess 'director_sync_dns'\n")
	if pid := d.process.pid.Load(); pid != 0 {
		row("status", "running")
		row("monitoring status", "monitored")
		row("pid", fmt.Sprint(pid))
	} else {
		row("status", "not monitored")
		row("monitoring status", "not monitored")
	}
	return text.String()
}

// SetFreeSpace says what df shows for "store" or "data", each a disk of 64 GiB. With no room on store, uploads fail.
func (d *Director) SetFreeSpace(folder string, bytes, inodes int64) error {
	if folder == "store" {
		d.FailUploads.Store(bytes == 0 || inodes == 0)
	}
	return d.Write("disks/"+folder, fmt.Sprintln(64<<30, bytes, 4<<20, inodes))
}

// layOutDisks gives the stand-in a df of its own, so that nothing depends on how full this machine is.
func (d *Director) layOutDisks() error {
	df := "#!/bin/sh\necho 1B-blocks Avail Inodes IFree\nread -r figures <" + shellquote.Join(d.Path("disks")) +
		`/"${3##*/}" && echo "$figures"` + "\n"
	return errors.Join(d.Write("bosh/bin/df", df), d.SetFreeSpace("store", 50<<30, 4e6),
		d.SetFreeSpace("data", 50<<30, 4e6))
}
