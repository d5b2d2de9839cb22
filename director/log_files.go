package director

import (
	"compress/gzip"
	"context"
	"io"
	"os"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

const (
	tailSize = 4 << 20
	// logrotate cuts the log at 50 MB.
	largestRotated = 256 << 20
	logFolder      = "sys/log/director/"
)

// logPath returns the log of this release, or "" if there is none. Before v266.2.0 the lines went to a debug log,
// beside an empty stdout log; an upgrade leaves that debug log behind.
func (v *VM) logPath() string {
	modern := v.root.Path(logFolder + "sync_dns.stdout.log")
	old := v.root.Path(logFolder + "sync_dns.debug.log")
	modernInfo, modernErr := os.Stat(modern)
	oldInfo, oldErr := os.Stat(old)
	switch {
	case oldErr == nil && (modernErr != nil || oldInfo.ModTime().After(modernInfo.ModTime()) ||
		modernInfo.Size() == 0 && !exists(modern+".1.gz")):
		return old
	case exists(modern):
		return modern
	}
	return ""
}

// SyncDNS gathers what monit and the logs show now, without waiting for a pass. It returns nil if there are neither.
func (v *VM) SyncDNS(ctx context.Context) *dnsblob.SyncDNS {
	path := v.logPath()
	if path == "" && !v.HasMonit() {
		return nil
	}
	seen := &dnsblob.SyncDNS{TicksHidden: v.config.hidesPasses()}
	if v.HasMonit() {
		services, err := v.services(ctx)
		if err != nil {
			seen.Unseen = "Cannot get monit's status: " + err.Error() + ". "
		} else {
			seen.Monit = syncDNSAmong(services).State
			seen.AllStopped = dnsblob.Machine{Processes: processesOf(services)}.DirectorStopped()
		}
	}
	if path == "" {
		return seen
	}
	text, whole, err := readTail(path)
	if err != nil {
		seen.Unseen += "Cannot read the log: " + err.Error() + "."
		return seen
	}
	var parser logParser
	parser.read(text)
	if whole && !parser.completedAPass() {
		// The story may begin in the part that logrotate has moved away.
		parser = logParser{}
		parser.read(readRotated(path) + text)
	}
	seen.Last = parser.last
	seen.LastPass = parser.lastPass.UTC()
	seen.Crashes = parser.crashes
	parser.delivery.describe(seen)
	seen.NATSConnected = v.connectedToNATS()
	connected := seen.NATSConnected != nil && *seen.NATSConnected
	if !parser.nats.known && !connected {
		parser.nats = v.natsArchive.history(path)
	}
	seen.LostNATS = parser.nats.lost
	if parser.last != "" {
		seen.Quiet = max(0, time.Since(parser.lastProgress))
	}
	if parser.exception == "" && (parser.crashes > 0 || parser.pass != "") {
		backtraces, _, _ := readTail(v.root.Path(logFolder + "sync_dns.stderr.log"))
		parser.exception = lastException(backtraces)
	}
	seen.Exception = v.quote(parser.exception)
	return seen
}

// readTail also reports whether it read the whole file.
func readTail(path string) (text string, whole bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", false, err
	}
	tail, err := io.ReadAll(io.NewSectionReader(file, max(0, size-tailSize), tailSize))
	return string(tail), size <= tailSize, err
}

// readRotated returns the end of the newest rotated copy of a log, or "".
func readRotated(path string) string {
	file, err := os.Open(path + ".1.gz")
	if err != nil {
		text, _, _ := readTail(path + ".1")
		return text
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return ""
	}
	var tail capture
	if _, err := io.CopyN(&tail, unzipped, largestRotated); err == nil {
		return "" // its end was not reached
	}
	return tail.String()
}
