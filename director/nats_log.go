package director

import (
	"bufio"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
)

// logrotate keeps this many copies.
const rotatedCopies = 7

// natsErrors start the lines by which sync-dns shows trouble with NATS. The last two came with v271.
var natsErrors = []string{"NATS client error", "NATS connection refused", "SENT failed because nats isn't connected"}

// natsHistory follows a log to the last line that says whether sync-dns has NATS. Its client gives up reconnecting
// after a while, and the process goes on with its passes. One that has nothing to send says nothing either way.
type natsHistory struct {
	known, lost bool
	// interrupted is set when the error came after the broadcast began, so that its answers may be from before.
	interrupted bool
}

func (h *natsHistory) hear(message string) {
	begins := func(prefix string) bool { return strings.HasPrefix(message, prefix) }
	for _, prefix := range natsErrors {
		if begins(prefix) {
			*h = natsHistory{known: true, lost: true, interrupted: true}
		}
	}
	switch {
	case begins(startLine), begins(shutdownLine):
		*h = natsHistory{known: true}
	case begins(sendingLine):
		h.interrupted = false
	case begins(attemptedLine) && !h.interrupted:
		if broadcast, ok := parseBroadcast(message); ok && broadcast.Unanswered < broadcast.Agents {
			*h = natsHistory{known: true}
		}
	}
}

// readNATSHistory keeps only the start of each line, since one may list every agent.
func readNATSHistory(log io.Reader) (history natsHistory) {
	lines := bufio.NewReaderSize(io.LimitReader(log, largestRotated), 64<<10)
	for continued := false; ; {
		line, unfinished, err := lines.ReadLine()
		if err != nil {
			return history
		}
		if !continued && len(line) > 0 && line[0] != 'D' {
			if _, message, ok := splitLine(string(line)); ok {
				history.hear(message)
			}
		}
		continued = unfinished
	}
}

// natsArchive searches what is older than the log's tail, for an outage may be days past. It remembers what the
// rotated copies said, because a watch asks again and again.
type natsArchive struct {
	mutex   sync.Mutex
	rotated map[rotatedCopy]natsHistory
}

type rotatedCopy struct{ size, modified int64 }

// history goes from the newest file to the oldest, and stops at the first that knows.
func (a *natsArchive) history(path string) natsHistory {
	history := historyOfLog(path)
	for n := 1; n <= rotatedCopies && !history.known; n++ {
		plain := fmt.Sprint(path, ".", n)
		if exists(plain + ".gz") {
			history = a.historyOfZipped(plain + ".gz")
		} else {
			history = historyOfLog(plain)
		}
	}
	return history
}

func historyOfLog(path string) natsHistory {
	file, err := os.Open(path)
	if err != nil {
		return natsHistory{}
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return natsHistory{}
	}
	return readNATSHistory(io.NewSectionReader(file, max(0, size-largestRotated), largestRotated))
}

func (a *natsArchive) historyOfZipped(path string) natsHistory {
	file, err := os.Open(path)
	if err != nil {
		return natsHistory{}
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return natsHistory{}
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	key := rotatedCopy{size: info.Size(), modified: info.ModTime().UnixNano()}
	if history, remembered := a.rotated[key]; remembered {
		return history
	}
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return natsHistory{}
	}
	if a.rotated == nil {
		a.rotated = map[rotatedCopy]natsHistory{}
	}
	a.rotated[key] = readNATSHistory(unzipped)
	return a.rotated[key]
}
