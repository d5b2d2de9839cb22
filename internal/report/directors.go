package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// An older snapshot says little about the director as it is now.
const oldSnapshot = 24 * time.Hour

// DirectorLine is the audit of one of several snapshot files. Director is nil if the file could not be used.
type DirectorLine struct {
	File     string            `json:"file"`
	Director *dnsblob.Director `json:"director"`
	TakenAt  time.Time         `json:"taken_at,omitzero"`
	ExitCode int               `json:"exit_code"`
	Summary  string            `json:"summary"`
	Findings []dnsblob.Finding `json:"findings"`
	Skipped  []dnsblob.Skip    `json:"skipped"`

	status, brief string
	tone          tone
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
	if troubled > 0 {
		next = advice.Run("bosh-dns-repair check --snapshot " + shellquote.Join(results[0].File))
	}
	d.End(results[0].Ending, summary, next)
}

func directorLine(result check.FileResult, now time.Time) DirectorLine {
	line := DirectorLine{
		File: result.File, TakenAt: result.TakenAt, ExitCode: ExitCode(result.Ending),
		Findings: orEmpty(result.Audit.Findings), Skipped: orEmpty(result.Audit.Skipped), status: "unknown", tone: bad,
	}
	if result.Failure != nil {
		line.Summary = result.Failure.Error()
		line.brief = "the file cannot be used"
		return line
	}
	line.Director = &result.Director
	if result.Unmet != nil {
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
		line.brief = checks[0]
	}
	if len(checks) > 1 {
		line.brief += fmt.Sprintf(" and %d more", len(checks)-1)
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
		name := "unknown"
		if who := line.Director; who != nil {
			name = cmp.Or(who.Name, who.UUID, name)
			if who.Standby {
				name += " (standby)"
			}
		}
		rows = append(rows, []string{name, line.status, line.brief, line.File})
		tones = append(tones, line.tone)
	}
	t.gap()
	t.table([]string{"Director", "Worst", "Finding", "File"}, rows, tones...)
	t.snapshotCoverage(lines)
}

// snapshotCoverage says when each snapshot was taken, and which checks it could not serve.
func (t *Text) snapshotCoverage(lines []DirectorLine) {
	var rows [][]string
	for _, line := range lines {
		if line.Director == nil {
			continue
		}
		var skipped []string
		for _, skip := range line.Skipped {
			skipped = append(skipped, skip.Check)
		}
		rows = append(rows, []string{line.File, line.TakenAt.UTC().Format("2006-01-02 15:04"), words.List(skipped)})
	}
	if len(rows) > 0 {
		t.gap()
		t.table([]string{"File", "Taken (UTC)", "Skipped"}, rows)
	}
}
