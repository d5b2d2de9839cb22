package dnsblob

import (
	"slices"
	"testing"
	"time"
)

func TestDiskFull(t *testing.T) {
	disk := func(bytes, free, inodes, freeInodes int64) edit {
		return func(s *Snapshot) { s.Machine.Disks[0] = Disk{"/var/vcap/store", bytes, free, inodes, freeInodes} }
	}
	expectFindings(t, []Director{patchedMySQL}, []findingCase{
		{"under 16 MiB", disk(10<<30, 16<<20-1, 9, 9), "disk-full critical",
			"/var/vcap/store is full: 16 MiB of 10 GiB"},
		{"out of inodes", disk(10<<30, 5<<30, 9, 0), "disk-full critical", "out of inodes"},
		{"inodes not counted", disk(10<<30, 5<<30, 0, 0), "", ""},
		{"at 16 MiB", disk(10<<30, 16<<20, 9, 9), "disk-full warning", "nearly full"},
		{"under 2% and 1 GiB", disk(100<<30, 1<<30-1, 9, 9), "disk-full warning", ""},
		{"under 2% only", disk(100<<30, 1<<30, 9, 9), "", ""},
		{"under 1 GiB only", disk(50<<20*100, 100<<20, 9, 9), "", ""},
	})
}

func monitShows(state MonitState, names ...string) edit {
	return func(s *Snapshot) {
		for i, process := range s.Machine.Processes {
			if len(names) == 0 || slices.Contains(names, process.Name) {
				s.Machine.Processes[i].State = state
			}
		}
	}
}

func TestDirectorProcessDown(t *testing.T) {
	const critical, warning = "director-process-down critical", "director-process-down warning"
	alsoDown := func(name string) edit {
		return func(s *Snapshot) { s.Machine.Processes = append(s.Machine.Processes, MonitProcess{name, MonitGone}) }
	}
	directorJob := []string{"director", "worker_1", "worker_2", "director_scheduler", "director_sync_dns",
		"director_nginx"}
	stopped := process(SyncDNS{Monit: MonitUnmonitored, AllStopped: true})
	expectFindings(t, []Director{patchedMySQL}, []findingCase{
		{"NATS", monitShows(MonitGone, "nats"), critical, "NATS is down: according to monit, nats is not running"},
		{"blobstore", monitShows(MonitUnmonitored, "blobstore_nginx"), critical, "monit start blobstore_nginx`"},
		{"database", monitShows(MonitGone, "postgres"), warning, "The database is down"},
		{"API", monitShows(MonitGone, "director_nginx"), warning, "The API is down"},
		{"workers", monitShows(MonitUnmonitored, "worker_1", "worker_2"), warning, "and worker_2 is not monitored"},
		{"scheduler", monitShows(MonitGone, "director_scheduler"), warning, "The scheduler is down"},
		{"NATS's user sync", alsoDown("bosh_nats_sync"), warning, "monit start bosh_nats_sync"},
		{"UAA", alsoDown("uaa"), warning, "UAA is down"},
		{"CredHub", alsoDown("credhub"), warning, "CredHub is down"},
		{"registry", alsoDown("registry"), warning, "The registry is down"},
		{"PowerDNS", alsoDown("powerdns"), warning, "PowerDNS is down"},
		{"starting", monitShows(MonitChanging, "nats"), "", ""},
		{"another check's, or nobody's", monitShows(MonitGone, "director_sync_dns", "health_monitor"), "", ""},
		{"monit stop all", all(monitShows(MonitUnmonitored), stopped), critical + "; sync-dns-down critical",
			"The director is stopped"},
		{"only the director's own jobs", all(monitShows(MonitUnmonitored, directorJob...), stopped),
			"sync-dns-down critical; " + warning, "monit start all`"},
	})
	for _, finding := range Audit(sound(monitShows(MonitUnmonitored), stopped)).Findings {
		expect(t, finding.Check, finding.Summary+" "+finding.Next, directorIsStopped+" "+whenStopped.Text)
	}
	expect(t, "stopped with one worker left",
		sound(monitShows(MonitUnmonitored), monitShows(MonitRunning, "worker_2")).Machine.DirectorStopped(), false)
	expect(t, "stopped with only sync-dns listed",
		Machine{Processes: []MonitProcess{{"director_sync_dns", MonitUnmonitored}}}.DirectorStopped(), false)
}

func TestCertificateExpiry(t *testing.T) {
	const day = 24 * time.Hour
	file := func(path, instance string, left time.Duration) edit {
		return func(s *Snapshot) {
			s.Certificates = append(s.Certificates, Certificate{path, instance, noon.Add(left)})
		}
	}
	expectFindings(t, []Director{patchedMySQL}, []findingCase{
		{"expired", file("/ca.pem", "", -time.Minute), "certificate-expiry critical", "/ca.pem (2020-03-01 11:59 UTC)"},
		{"the API's, expired", file("/var/vcap/jobs/director/config/ssl/director.pem", "", -day),
			"certificate-expiry warning", "The API's certificate has expired"},
		{"in 14 days", file("/ca.pem", "", 14*day), "certificate-expiry warning", "within 14 days"},
		{"later", file("/ca.pem", "", 14*day+time.Second), "", ""},
		{"on two VMs", all(file("/client.crt", "d/g/1", -day), file("/client.crt", "d/g/2", -day),
			file("/server.crt", "d/g/3", day)),
			"certificate-expiry critical d/g/1 d/g/2; certificate-expiry warning d/g/3",
			"VMs: /client.crt (2020-02-29 12:00 UTC). Rotate bosh-dns's"},
	})
}

func TestTheMachineIsJudgedWithoutADatabase(t *testing.T) {
	report := AuditMachine(sound(monitShows(MonitGone, "postgres"), with(failed(35)), func(s *Snapshot) {
		s.Machine.Disks[0].FreeBytes = 0
	}))
	expect(t, "findings", brief(report.Findings), []string{"disk-full critical", "director-process-down warning"})
}
