package director

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

const (
	stdoutLog = logFolder + "sync_dns.stdout.log"
	stderrLog = logFolder + "sync_dns.stderr.log"
	debugLog  = logFolder + "sync_dns.debug.log"

	// Each of these is lines of "LEVEL message".
	started    = "INFO Starting BOSH Director: 270.7.0 (00000000)\nINFO Director UUID: 1-2-3\n"
	blankBegun = "INFO Detected 2 instances with outdated dns versions. Current dns version is \n"
	passBegun  = "DEBUG (0.0001s) (conn: 8) BEGIN\nINFO Detected 2 instances with outdated dns versions. Current dns " +
		"version is 9\n"
	passEnded  = "INFO Finished updating instances with latest dns versions. Elapsed time: 0.01\n"
	emptyPass  = "INFO No dns record sets detected, no instances will be updated.\n"
	terminated = "ERROR Shutting down bosh-director-sync-dns: Thread terminated\n"
	stopped    = "ERROR Shutting down bosh-director-sync-dns: TERM\n" + terminated
	announced  = "ERROR Sync DNS SyncDnsScheduler exited unexpectedly: #<IOError: bad " + dbPassword +
		`> ["a.rb:1:in 'run'"]` + "\n" + terminated
	goodPass = passBegun + passEnded
	oneCrash = started + blankBegun + terminated

	nilBlob   = "undefined method `blobstore_id' for nil:NilClass (NoMethodError)"
	backtrace = "#<Thread:0x01 run> terminated with exception (report_on_exception is true):\n" +
		"/lib/converger.rb:44:in `update': " + nilBlob + "\n\tfrom /lib/scheduler.rb:61:in `broadcast'\n"
)

func stamped(stamp, lines string) string {
	var text strings.Builder
	for line := range strings.Lines(lines) {
		level, message, _ := strings.Cut(line, " ")
		fmt.Fprintf(&text, "%c, [%s #7] [Bosh::Director::SyncDnsScheduler] %5s -- Director: %s", level[0], stamp, level,
			message)
	}
	return text.String()
}

func logged(ago time.Duration, lines string) string {
	return stamped(time.Now().Add(-ago).Format("2006-01-02T15:04:05.000000"), lines)
}

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := writer.Write([]byte(text)); errors.Join(err, writer.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return packed.String()
}

func TestSyncDNSJudgement(t *testing.T) {
	now := func(lines string) string { return logged(0, lines) }
	old := func(lines string) string { return logged(time.Hour, lines) }
	type files = map[string]string
	for name, test := range map[string]struct {
		level, monit, log string
		others            files
		want              dnsblob.SyncState
		crashes           int
		exception         string
	}{
		"healthy":           {monit: "running", log: old(started) + now(goodPass), want: dnsblob.SyncTicking},
		"in mid-tick":       {log: now(goodPass + passBegun), want: dnsblob.SyncTicking},
		"nothing published": {log: now(started + emptyPass), want: dnsblob.SyncTicking},
		"blank version":     {monit: "running", log: now(started + blankBegun + passEnded), want: dnsblob.SyncBlank},
		"blank, with CRLF": {log: strings.ReplaceAll(now(blankBegun+passEnded), "\n", "\r\n"),
			want: dnsblob.SyncBlank},
		"normal restart":     {log: now(goodPass + stopped + started), want: dnsblob.SyncRestarting},
		"two quick restarts": {log: now(stopped + started + stopped + started), want: dnsblob.SyncRestarting},
		"stopped long ago":   {log: old(goodPass + stopped), want: dnsblob.SyncStopped},
		"killed":             {monit: "Does not exist", log: old(goodPass), want: dnsblob.SyncStopped},
		"unmonitored":        {monit: "not monitored", log: now(goodPass), want: dnsblob.SyncStopped},
		"crash loop": {
			monit: "running", log: now(goodPass + oneCrash + oneCrash + started),
			others: files{stderrLog: "/lib/a.rb:1:in `x': long gone (IOError)\n" + backtrace},
			want:   dnsblob.SyncCrashing, crashes: 2, exception: nilBlob,
		},
		"crash that names its cause": {
			log: now(started + passBegun + announced + started), others: files{stderrLog: backtrace},
			want: dnsblob.SyncCrashing, crashes: 1, exception: "IOError: bad <redacted>",
		},
		"backtrace of Ruby 3.4": {
			log:    now(oneCrash),
			others: files{stderrLog: "a.rb:1:in 'A#b': no " + dbPassword + " (IOError)\n\tfrom a.rb:2:in 'A#c'\n"},
			want:   dnsblob.SyncCrashing, crashes: 1, exception: "no <redacted> (IOError)",
		},
		"schema behind": {
			log:  now(started + "ERROR Migrations not current after 50 retries\n" + started),
			want: dnsblob.SyncCrashing, crashes: 1, exception: "Migrations not current after 50 retries",
		},
		"dies without a word": {log: now(started + started + started), want: dnsblob.SyncCrashing, crashes: 2},
		"crash that is over": {log: now(oneCrash + started + goodPass), others: files{stderrLog: backtrace},
			want: dnsblob.SyncTicking},
		"alive and silent": {
			monit: "running", log: old(goodPass+blankBegun) + now("ERROR NATS client error: closed\n"),
			others: files{stderrLog: backtrace}, want: dnsblob.SyncSilent, exception: nilBlob,
		},
		"SQL is not a tick": {log: old(goodPass) + now("DEBUG No dns record sets detected\n"),
			want: dnsblob.SyncSilent},
		"empty log":    {monit: "running", want: dnsblob.SyncUnknown},
		"ticks hidden": {level: "WARN", monit: "running", log: old(goodPass), want: dnsblob.SyncUnknown},
		"ticks hidden, old crash": {level: "error", monit: "running", log: old(terminated), want: dnsblob.SyncUnknown,
			crashes: 1},
		"ticks hidden, new crash": {level: "error", log: now(terminated), want: dnsblob.SyncCrashing, crashes: 1},
		"just rotated": {others: files{stdoutLog + ".1.gz": gzipped(t, now(goodPass))},
			want: dnsblob.SyncTicking},
		"rotated in mid-tick": {log: now(passEnded), others: files{stdoutLog + ".1": now(blankBegun)},
			want: dnsblob.SyncBlank},
		"rotated in a crash loop": {log: now(oneCrash), others: files{stdoutLog + ".1.gz": gzipped(t, now(oneCrash))},
			want: dnsblob.SyncCrashing, crashes: 2},
		"rotated copy is not gzip": {log: now(started), others: files{stdoutLog + ".1.gz": "junk"},
			want: dnsblob.SyncRestarting},
		"old debug log": {
			others: files{debugLog: stamped(time.Now().Format("2006-01-02T15:04:05"), goodPass)},
			want:   dnsblob.SyncTicking,
		},
		"old debug log with a space in the time": {
			others: files{debugLog: stamped(time.Now().Format(time.DateTime), goodPass)}, want: dnsblob.SyncTicking,
		},
		"debug log left by an upgrade": {log: now(goodPass), others: files{debugLog: old(oneCrash)},
			want: dnsblob.SyncTicking},
	} {
		t.Run(name, func(t *testing.T) {
			vm := newVM(t, "logging: {level: '"+test.level+"'}")
			if test.monit != "" {
				putScript(t, vm.root, "bosh/bin/monit", "cat <<'END'\n"+monitStatus(oldMonit, test.monit, 200)+"END")
			}
			for path, text := range test.others {
				put(t, vm.root, path, text)
			}
			put(t, vm.root, stdoutLog, test.log) // last, so that it is never the older file
			seen := vm.SyncDNS(t.Context())
			if state, why := seen.Judge(); state != test.want || seen.Crashes != test.crashes ||
				seen.Exception != test.exception {
				t.Errorf("judged %s (%s) from %+v", state, why, seen)
			}
		})
	}
}

func TestSyncDNSWithoutALog(t *testing.T) {
	vm := newVM(t, "")
	if seen := vm.SyncDNS(t.Context()); seen != nil {
		t.Errorf("a copied config gave %+v", seen)
	}
	put(t, vm.root, stdoutLog+"/file", "")
	if state, why := vm.SyncDNS(t.Context()).Judge(); state != dnsblob.SyncUnknown ||
		!strings.Contains(why, "Cannot read the log") {
		t.Errorf("an unreadable log was judged %s: %s", state, why)
	}
}

func TestHugeLogIsReadFromItsTail(t *testing.T) {
	vm := newVM(t, "")
	if err := os.Truncate(put(t, vm.root, stdoutLog, logged(0, oneCrash)), 1<<30); err != nil {
		t.Fatal(err)
	}
	appendLog(t, vm, "\n"+logged(0, blankBegun+passEnded))
	if seen := vm.SyncDNS(t.Context()); seen.Last != dnsblob.LogBlankTick || seen.Crashes != 0 {
		t.Errorf("got %+v", seen)
	}
}
