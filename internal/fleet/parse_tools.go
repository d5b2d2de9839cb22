package fleet

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// Exit statuses of the tools that the script runs.
const (
	getentNotFound = 2
	digNoReply     = 9
	timedOut       = 124
)

var (
	digStatus    = regexp.MustCompile(`^;; ->>HEADER<<- .* status: ([A-Z]{1,16}),`)
	colour       = regexp.MustCompile("\x1b\\[[0-9;]*m")
	monitProcess = regexp.MustCompile(`(?m)^Process '([^']+)'\s+status\s+(.*)$`)
	// A handler's URL, which an error may quote, can hold a secret.
	quotedURL  = regexp.MustCompile(`https?://[^\s"]+`)
	logTrouble = regexp.MustCompile(` (ERROR|WARN) - |^panic: |^fatal error: |failed to load keypair`)
)

// parseDig picks the answer for one name out of dig's replies to several queries. ran is false if dig itself failed.
func parseDig(f frame, name string) (answer vmfacts.Answer, ran bool) {
	output, exit := f.result()
	if exit != 0 && exit != digNoReply && exit != timedOut {
		return answer, false
	}
	answer.Status = vmfacts.NoReply
	var status vmfacts.Status
	wanted := false
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		header := digStatus.FindStringSubmatch(line)
		switch {
		case header != nil:
			status = vmfacts.Status(header[1])
			wanted = false
		case len(fields) == 3 && fields[1] == "IN" && status != "":
			wanted = strings.EqualFold(fields[0], ";"+absolute(name))
			if wanted && answer.Status == vmfacts.NoReply {
				answer.Status = status
			}
		case wanted && len(fields) == 5 && (fields[3] == "A" || fields[3] == "AAAA"):
			answer.Addresses = addAddress(answer.Addresses, fields[4])
		}
	}
	if len(answer.Addresses) > 0 {
		answer.Status = vmfacts.NoError
	}
	return answer, true
}

// parseGetent reads `getent ahosts`. ran is false if getent itself failed.
func parseGetent(f frame) (answer vmfacts.Answer, ran bool) {
	output, exit := f.result()
	switch exit {
	case getentNotFound:
		return vmfacts.Answer{Status: vmfacts.NotFound}, true
	case timedOut:
		return vmfacts.Answer{Status: vmfacts.NoReply}, true
	}
	for line := range strings.Lines(output) {
		address, _, _ := strings.Cut(line, " ")
		answer.Addresses = addAddress(answer.Addresses, address)
	}
	answer.Status = vmfacts.NoError
	return answer, exit == 0 && len(answer.Addresses) > 0
}

// addAddress keeps the list sorted and free of repeats.
func addAddress(addresses []string, text string) []string {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return addresses
	}
	text = address.WithZone("").String()
	at, found := slices.BinarySearch(addresses, text)
	if found {
		return addresses
	}
	return slices.Insert(addresses, at, text)
}

func absolute(name string) string { return strings.TrimSuffix(name, ".") + "." }

// parseMonit reads `monit status` of 5.2.5 and 5.33.
func parseMonit(f frame) (monit vmfacts.Monit) {
	output, _ := f.result()
	processes := monitProcess.FindAllStringSubmatch(colour.ReplaceAllString(output, ""), -1)
	monit.Heard = len(processes) > 0
	monit.AllStopped = len(processes) > 1
	for _, process := range processes {
		state := processState(strings.ToLower(process[2]))
		monit.AllStopped = monit.AllStopped && state == vmfacts.Unmonitored
		switch process[1] {
		case "bosh-dns":
			monit.Server = state
		case "bosh-dns-healthcheck":
			monit.Healthcheck = state
		case "bosh-dns-resolvconf":
			monit.Resolvconf = state
		}
	}
	return monit
}

func processState(status string) vmfacts.Process {
	switch {
	case strings.Contains(status, " pending"), strings.Contains(status, "initializing"):
		return vmfacts.Changing
	case strings.Contains(status, "not monitored"):
		return vmfacts.Unmonitored
	case strings.Contains(status, "does not exist"), strings.Contains(status, "execution failed"):
		return vmfacts.Failing
	}
	return vmfacts.Running
}

// parseLink reads "Link 3 (bosh-dns): a b" from resolvectl.
func parseLink(f frame) (values []string) {
	output, exit := f.result()
	_, list, _ := strings.Cut(output, "):")
	if exit != 0 {
		return nil
	}
	for value := range strings.FieldsSeq(list) {
		values = append(values, tidy(strings.TrimPrefix(value, "~")))
	}
	return values
}

// parseErrors returns the last few complaints of each log.
func parseErrors(logs []frame) (complaints []string) {
	const mostOfEach = 3
	for _, log := range logs[:min(len(logs), 4)] {
		output, _ := log.result()
		var lines []string
		for line := range strings.Lines(output) {
			if logTrouble.MatchString(line) {
				lines = append(lines, tidy(quotedURL.ReplaceAllString(line, "URL")))
			}
		}
		complaints = append(complaints, lines[max(0, len(lines)-mostOfEach):]...)
	}
	return complaints
}

// guest is a temporary user of ours on a VM.
type guest struct {
	name string
	age  time.Duration
}

// parseGuests reads the dates of our users' homes. Both they and now are by the VM's clock.
func parseGuests(f frame, now time.Time) (guests []guest) {
	output, _ := f.result()
	for line := range strings.Lines(output) {
		stamp, home, _ := strings.Cut(strings.TrimSpace(line), " ")
		made := parseClock(stamp)
		name := path.Base(home)
		if !made.IsZero() && ourUser.MatchString(name) {
			guests = append(guests, guest{name: name, age: now.Sub(made)})
		}
	}
	return guests
}

// parseClock returns the zero time for anything but seconds since 1970.
func parseClock(text string) time.Time {
	seconds, err := strconv.ParseUint(text, 10, 36)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(int64(seconds), 0).UTC()
}
