package report

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// Verification is a verdict with its grounds.
type Verification struct {
	Verdict  proof.Verdict      `json:"verdict"`
	Evidence []journal.Evidence `json:"evidence"`
	Lagging  []LaggingVM        `json:"lagging"`
	Next     advice.Advice      `json:"next"`

	// healthy is set when nothing was seen to be broken, so that there was nothing to recover from.
	healthy bool
	// remaining counts what is wrong though the verdict is recovered. The text then never says healthy.
	remaining string
	// stepLeft is set when there was nothing to watch yet. The text then says only what is left to do.
	stepLeft bool
}

// LaggingVM has not acknowledged the version. Acked is nil if it has acknowledged none.
type LaggingVM struct {
	Instance string `json:"instance"`
	AgentID  string `json:"agent_id"`
	Acked    *int64 `json:"acked"`
	Why      string `json:"why"`
}

// ExpectWatch gives the document the key that a command which can watch always has.
func (d *Document) ExpectWatch() {
	d.Verification = &Verification{Verdict: proof.Skipped, Evidence: []journal.Evidence{}, Lagging: []LaggingVM{}}
}

// AddVerify enters the result of the verify command.
func (d *Document) AddVerify(result verify.Result) {
	d.AddAudit(result.Audit)
	if slices.ContainsFunc(result.Evidence, func(e verify.Evidence) bool { return e.Reason == verify.VMsNotAsked }) {
		d.Skipped = withoutAdviceOfVMs(d.Skipped)
	}
	d.addWatch(result)
	d.Changed = result.Changed()
	switch {
	case result.Failure != nil:
		cause := fault.Of(result.Failure)
		d.Fail(fault.Advise(result.Failure, result.Ending(), cause.Message, cause.Advice()))
	case result.Verdict == proof.Recovered:
		d.Verification.healthy = true
		d.Verification.remaining = wordRemaining(result)
		d.endDelivering(result)
	default:
		d.End(result.Ending(), "Recovery was not seen.", d.Verification.Next)
	}
}

// withoutAdviceOfVMs is for a run that was given --vms, and stopped before it came to them.
func withoutAdviceOfVMs(skips []dnsblob.Skip) []dnsblob.Skip {
	skips = slices.Clone(skips)
	for i, skip := range skips {
		if trait.Needs(skip.Reason) == trait.Needs(trait.NoVMs) {
			skips[i].Reason = vmsNotAsked
		}
	}
	return skips
}

func (d *Document) endDelivering(result verify.Result) {
	summary := "sync-dns delivers."
	if remaining := d.Verification.remaining; remaining != "" {
		summary += " Still to fix: " + remaining + "."
	}
	d.End(result.Ending(), summary, firstStep(result.Audit.Findings))
}

// wordRemaining counts what is wrong and does not rule out a recovery, as in "1 warning and 3 VMs at fault".
func wordRemaining(result verify.Result) string {
	var counts []string
	add := func(n int, noun, state string) {
		if n > 0 {
			counts = append(counts, words.Count(n, noun)+state)
		}
	}
	severities := map[dnsblob.Severity]int{}
	for _, finding := range result.Audit.Findings {
		severities[finding.Severity]++
	}
	add(severities[dnsblob.Critical], "critical finding", "")
	add(severities[dnsblob.Warning], "warning", "")
	add(len(result.Facts.Look.AtFault), "VM", " at fault")
	add(max(len(result.Lagging), len(result.Facts.Look.Behind)), "VM", " behind")
	add(len(result.Facts.Look.NoJobs), "VM", " with no jobs")
	return words.List(counts)
}

func (d *Document) addWatch(result verify.Result) {
	d.ExpectWatch()
	d.noteStandby(result.Standby)
	if result.Audit.VMs != nil {
		d.VMs = result.Audit.VMs
	}
	worded := d.Verification
	worded.Verdict = result.Verdict
	worded.stepLeft = result.Facts.StepLeft != ""
	worded.Evidence = WordEvidence(result)
	if decisive := result.Decisive(); decisive != nil {
		_, worded.Next = wordEvidence(*decisive, result.Facts)
	}
	general := "sync-dns was not seen to run."
	if result.SawPass {
		general = "No reason was found. Try `bosh vms`, and the agent's log on the VM."
	}
	for _, vm := range result.Lagging {
		worded.Lagging = append(worded.Lagging,
			LaggingVM{vm.Instance, vm.AgentID, vm.Acked, cmp.Or(vm.Trouble, general)})
	}
	if result.ProbeLeft != nil {
		d.Warn("The probe may not have been put back; a working sync-dns does that within a few seconds. " +
			sentence(result.ProbeLeft.Error()))
	}
}

// WordEvidence words each line of a watch's evidence.
func WordEvidence(result verify.Result) []journal.Evidence {
	worded := []journal.Evidence{}
	for _, evidence := range result.Evidence {
		detail, _ := wordEvidence(evidence, result.Facts)
		worded = append(worded, journal.Evidence{Rule: string(evidence.Rule), Status: evidence.Status, Detail: detail})
	}
	return worded
}

// sentence gives a phrase its capital and its full stop.
func sentence(phrase string) string {
	first, size := utf8.DecodeRuneInString(phrase)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(phrase[size:], ".") + "."
}
