package fleet

import (
	"path"
	"strconv"
	"strings"
	"time"
)

// Exit statuses of the tools that the script runs.
const (
	getentNotFound = 2
	digNoReply     = 9
	notInstalled   = 127
	timedOut       = 124
)

// temporaryUser is a temporary user of ours on a VM.
type temporaryUser struct {
	name string
	age  time.Duration
}

// parseTemporaryUsers reads the dates of our users' homes. Both they and now are by the VM's clock.
func parseTemporaryUsers(f frame, now time.Time) (temporaryUsers []temporaryUser) {
	output, _ := f.result()
	for line := range strings.Lines(output) {
		stamp, home, _ := strings.Cut(strings.TrimSpace(line), " ")
		made := parseClock(stamp)
		name := path.Base(home)
		if !made.IsZero() && ourUser.MatchString(name) {
			temporaryUsers = append(temporaryUsers, temporaryUser{name: name, age: now.Sub(made)})
		}
	}
	return temporaryUsers
}

// parseClock returns the zero time for anything but seconds since 1970.
func parseClock(text string) time.Time {
	seconds, err := strconv.ParseUint(text, 10, 36)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0).UTC()
}
