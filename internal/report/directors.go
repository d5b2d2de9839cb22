package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// An older snapshot says little about the director as it is now.
const oldSnapshot = 24 * time.Hour

// DirectorLine is the audit of one of several directors. Director is nil if the file could not be used.
type DirectorLine struct {
	File     string            `json:"file"`
	Director *dnsblob.Director `json:"director"`
	Target   string            `json:"target,omitempty"`
	TakenAt  time.Time         `json:"taken_at,omitzero"`
	// VMs is nil if the file could not be used, and NextExpiry if no certificate was read.
	VMs        *int                 `json:"vms,omitempty"`
	NextExpiry *dnsblob.Certificate `json:"next_expiry,omitempty"`
	// Replaces are the other files of the same director, which do not count.
	Replaces []string          `json:"replaces,omitempty"`
	ExitCode int               `json:"exit_code"`
	Summary  string            `json:"summary"`
	Findings []dnsblob.Finding `json:"findings"`
	Skipped  []dnsblob.Skip    `json:"skipped"`

	label, status, brief string
	tone                 tone
	// caveats keep a snapshot with no warning from passing for a healthy director.
	caveats []string
}

// AddChecks enters the audits of several snapshot files, worst first.
func (d *Document) AddChecks(results []check.FileResult) {
	var troubled, limited int
	for _, result := range results {
		line := directorLine(result, d.StartedAt)
		d.Directors = append(d.Directors, line)
		if len(line.caveats) > 0 {
			limited++
		}
		if len(result.Replaces) > 0 {
			d.Note(fmt.Sprintf("%s is the director of %d of these snapshots. Only %s counts.", result.Label, len(result.Replaces)+1, result.File))
		}
		if result.Failure != nil {
			d.Warn(result.Failure.Error())
		}
		if result.Ending != fault.OK {
			troubled++
		}
	}
	summary := fmt.Sprintf("%d of %s %s attention.",
		troubled, words.Count(len(results), "director"), words.Pick(troubled, "needs", "need"))
	if limited > 0 {
		summary += " " + words.Count(limited, "snapshot") + words.Pick(limited, " is", " are") + " old or partial."
	}
	var next advice.Advice
	switch worst := results[0]; {
	case worst.Failure != nil:
		next = fault.Of(worst.Failure).Advice()
	case troubled > 0:
		next = advice.Run("bosh-dns-repair check --snapshot " + shellquote.Join(worst.File))
	}
	d.End(results[0].Ending, summary, next)
}

func directorLine(result check.FileResult, now time.Time) DirectorLine {
	line := DirectorLine{
		File: result.File, TakenAt: result.TakenAt, ExitCode: ExitCode(result.Ending),
		Findings: orEmpty(result.Audit.Findings), Skipped: orEmpty(result.Audit.Skipped), Target: result.Target,
		Replaces: result.Replaces, label: result.Label, status: "unreadable", tone: bad,
	}
	if _, runFailed := errors.AsType[*files.FailedRun](result.Failure); runFailed {
		line.TakenAt = result.FinishedAt
		line.status = "unreachable"
	}
	if result.Failure != nil {
		line.Summary = result.Failure.Error()
		line.brief = "not checked: see the warning"
		return line
	}
	line.Director = &result.Director
	line.VMs = &result.Figures.VMs
	if certificates := result.Figures.Certificates; len(certificates) > 0 {
		line.NextExpiry = &certificates[0]
	}
	if result.Unmet != nil {
		line.status = "partial"
		line.Summary = wordUnmet(*result.Unmet)
		line.brief = result.Unmet.Check + " was skipped"
		return line
	}
	line.Summary = tally(result.Result) + " " + coverage(result.Result)
	var checks []string
	for _, finding := range result.Counted {
		if finding.Severity.AtLeast(dnsblob.Warning) {
			checks = appendNew(checks, []string{finding.Check})
		}
	}
	line.status, line.tone = "ok", good
	if age := now.Sub(result.TakenAt); age > oldSnapshot {
		line.status, line.tone = "old", wary
		line.caveats = append(line.caveats, words.Count(int(age.Hours()/24), "day")+" old")
	}
	if result.WithoutDatabase {
		line.status, line.tone = "partial", wary
		line.caveats = append(line.caveats, "database not read")
	}
	line.brief = strings.Join(line.caveats, ", ")
	if line.brief != "" {
		line.Summary += " " + sentence(line.brief)
	}
	if len(checks) > 0 {
		worst := result.Counted[0].Severity
		line.status, line.tone = string(worst), toneOfSeverity(worst)
		line.brief = strings.Join(append(checks, line.caveats...), ", ")
	}
	return line
}

func (t *Text) directors(lines []DirectorLine) {
	if len(lines) == 0 {
		return
	}
	var rows [][]string
	var tones []tone
	for _, line := range lines {
		rows = append(rows, line.cells())
		tones = append(tones, line.tone)
	}
	t.gap()
	t.table([]string{"Director", "Status", "Date", "Version", "VMs", "Next expiry"}, rows, tones...)
	for _, line := range lines {
		t.gap()
		t.line(Escape(line.label))
		t.paragraph("  ", line.details())
	}
}

func (line DirectorLine) cells() []string {
	var taken, version, vms, expiry string
	if !line.TakenAt.IsZero() {
		taken = line.TakenAt.UTC().Format(time.DateOnly)
	}
	if line.Director != nil {
		version = line.Director.Version
		vms = strconv.Itoa(*line.VMs)
	}
	if line.NextExpiry != nil {
		expiry = line.NextExpiry.Expires.UTC().Format(time.DateOnly)
	}
	return []string{line.label, line.status, taken, version, vms, expiry}
}

// details names the file, what was found in it, and the checks that it could not serve.
func (line DirectorLine) details() string {
	text := "From " + line.File + "."
	if who := line.Director; who != nil && who.Name != "" && who.Name != line.label {
		text = "Named " + who.Name + ". " + text
	}
	if line.Director != nil && line.Director.Standby {
		text += " Read from a standby."
	}
	if line.brief != "" {
		text += " Result: " + line.brief + "."
	}
	if len(line.Skipped) > 0 {
		text += " Skipped: " + wordSkipped(line.Skipped) + "."
	}
	return text
}

// wordSkipped has one phrase for all the checks of deployed VMs, which are usually skipped together.
func wordSkipped(skips []dnsblob.Skip) string {
	var ids, ofVMs []string
	for _, skip := range skips {
		if slices.ContainsFunc(vmcheck.Checks(), func(c vmcheck.Check) bool { return c.ID == skip.Check }) {
			ofVMs = append(ofVMs, skip.Check)
		} else {
			ids = append(ids, skip.Check)
		}
	}
	if len(ofVMs) == len(vmcheck.Checks()) {
		ofVMs = []string{"all checks on VMs (they need --vms)"}
	}
	return strings.Join(append(ids, ofVMs...), ", ")
}

// Readings are the metrics of snapshot files.
func Readings(results []check.FileResult) (readings []Reading) {
	for _, result := range results {
		reading := ReadingOf(result)
		reading.ExitCode = ExitCode(result.Ending)
		if result.Failure == nil {
			reading.Result = &result.Result
		}
		readings = append(readings, reading)
	}
	return readings
}

// ReadingOf has a file's director, and the time of the run that wrote it, so that an old snapshot shows as old.
func ReadingOf(file check.FileResult) Reading {
	return Reading{Director: cmp.Or(file.Label, file.Name()), At: cmp.Or(file.FinishedAt, time.Now())}
}
