package director

import (
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// The starts of the lines that more than one reader of the log knows.
const (
	startLine     = "Starting BOSH Director"
	shutdownLine  = "Shutting down bosh-director-sync-dns: "
	sendingLine   = "agent_broadcaster: sync_dns: sending to "
	attemptedLine = "agent_broadcaster: sync_dns: attempted "
)

// Trouble is why an agent did not take a blob.
type Trouble struct{ AgentID, Why string }

// logParser turns the lines of the sync-dns log into events. A pass spans lines, so it keeps state between them.
type logParser struct {
	pass         dnsblob.LogEvent // what the pass under way will be when it finishes
	last         dnsblob.LogEvent
	lastProgress time.Time
	lastPass     time.Time
	crashes      int // since the last good pass
	exception    string
	events       []dnsblob.LogEvent
	troubles     []Trouble
	delivery     delivery
	nats         natsHistory

	exitAnnounced bool // the line before "Thread terminated" has already said why
}

// splitLine takes apart "I, [2019-10-07T13:02:23.123456 #7] [thread]  INFO -- Director: message".
func splitLine(line string) (at time.Time, message string, ok bool) {
	level, rest, _ := strings.Cut(line, ", [")
	stamp, rest, _ := strings.Cut(rest, " #")
	_, rest, _ = strings.Cut(rest, " -- ")
	_, message, ok = strings.Cut(rest, ": ")
	// DEBUG lines are SQL, whose values could say anything.
	if !ok || len(level) != 1 || level == "D" {
		return at, "", false
	}
	stamp = strings.Replace(strings.TrimSpace(stamp), " ", "T", 1)            // old directors put a space there
	at, err := time.ParseInLocation("2006-01-02T15:04:05", stamp, time.Local) // the VM's own zone
	return at, strings.TrimSpace(message), err == nil
}

func (p *logParser) read(text string) {
	for line := range strings.Lines(text) {
		at, message, ok := splitLine(line)
		if !ok {
			continue
		}
		known := len(p.events)
		showsProgress := p.interpret(message)
		if len(p.events) > known && p.completedAPass() {
			p.lastPass = at
		}
		if showsProgress {
			p.lastProgress = at
		}
		p.delivery.hear(message)
		p.nats.hear(message)
	}
}

func (p *logParser) completedAPass() bool {
	return p.last == dnsblob.LogTick || p.last == dnsblob.LogEmptyTick
}

// interpret reports whether the message shows the loop at work, as opposed to chatter from another thread.
func (p *logParser) interpret(message string) bool {
	begins := func(prefix string) bool { return strings.HasPrefix(message, prefix) }
	switch {
	case begins(startLine):
		if p.last == dnsblob.LogStart {
			p.record(dnsblob.LogCrash) // it died before its first pass without a word
		}
		p.record(dnsblob.LogStart)
		p.exitAnnounced = false
	case begins("No dns record sets detected"):
		p.record(dnsblob.LogEmptyTick)
	case begins("Detected ") && strings.Contains(message, "Current dns version is"):
		p.pass = dnsblob.LogTick
		if strings.HasSuffix(message, " is") {
			p.pass = dnsblob.LogBlankTick
		}
	case begins("Finished updating instances"):
		if p.pass != "" {
			p.record(p.pass)
		}
	case begins("agent_broadcaster: sync_dns"):
		p.troubles = append(p.troubles, troublesIn(message)...)
	case begins(shutdownLine + "Thread terminated"):
		// A normal stop says this too, just after naming its signal.
		if !p.exitAnnounced {
			p.record(dnsblob.LogCrash)
		}
		p.exitAnnounced = false
	case begins(shutdownLine):
		p.record(dnsblob.LogStop)
		p.exitAnnounced = true
	case strings.Contains(message, "exited unexpectedly: "), strings.Contains(message, "Migrations not current"):
		p.record(dnsblob.LogCrash)
		p.exception = exceptionIn(message)
		p.exitAnnounced = true
	default:
		return false
	}
	return true
}

func (p *logParser) record(event dnsblob.LogEvent) {
	p.last = event
	p.pass = ""
	p.events = append(p.events, event)
	p.delivery.note(event)
	switch event {
	case dnsblob.LogCrash:
		p.crashes++
		p.exception = ""
	case dnsblob.LogTick, dnsblob.LogEmptyTick:
		p.crashes = 0
		p.exception = ""
	case dnsblob.LogBlankTick, dnsblob.LogStart, dnsblob.LogStop:
	}
}

func exceptionIn(message string) string {
	if _, inspected, found := strings.Cut(message, "#<"); found {
		exception, _, _ := strings.Cut(inspected, `> ["`)
		return exception
	}
	return message
}

func troublesIn(message string) (troubles []Trouble) {
	const noAnswer = "The agent did not answer sync-dns."
	if _, list, found := strings.Cut(message, "no response received for "); found {
		_, list, _ = strings.Cut(list, "[")
		for agent := range strings.SplitSeq(strings.TrimSuffix(list, "]"), ", ") {
			troubles = append(troubles, Trouble{agent, noAnswer})
		}
	} else if head, found := strings.CutSuffix(message, "]: no response received"); found { // v262 has a line for each
		_, agent, _ := strings.Cut(head, "[")
		troubles = append(troubles, Trouble{agent, noAnswer})
	} else if head, response, found := strings.Cut(message, "]: received unexpected response "); found {
		_, agent, _ := strings.Cut(head, "[")
		if _, text, found := strings.Cut(strings.ReplaceAll(response, `" => "`, `"=>"`), `"message"=>"`); found {
			response = strings.TrimSuffix(text, `"}}`)
		}
		troubles = append(troubles, Trouble{agent, "The agent failed: " + response})
	}
	return troubles
}

// lastException finds Ruby's "file:1:in `method': message (Class)" in a backtrace.
func lastException(text string) (exception string) {
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		place, message, found := strings.Cut(line, "': ")
		if found && strings.Contains(place, ":in ") && !strings.HasPrefix(strings.TrimSpace(place), "from ") {
			exception = message
		}
	}
	return exception
}
