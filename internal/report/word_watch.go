package report

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

// Verification is a verdict with its grounds.
type Verification struct {
	Verdict  verify.Verdict `json:"verdict"`
	Evidence []Evidence     `json:"evidence"`
	Lagging  []LaggingVM    `json:"lagging"`
	Next     string         `json:"next"`
}

// Evidence is what was seen of one rule.
type Evidence struct {
	Rule   verify.Rule   `json:"rule"`
	Status verify.Status `json:"status"`
	Detail string        `json:"detail"`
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
	d.Verification = &Verification{Verdict: verify.Skipped, Evidence: []Evidence{}, Lagging: []LaggingVM{}}
}

// AddVerify enters the result of the verify command.
func (d *Document) AddVerify(result verify.Result) {
	d.AddAudit(result.Audit)
	d.addWatch(result)
	d.Changed = result.Changed()
	switch {
	case result.Failure != nil:
		cause := fault.Of(result.Failure)
		d.Fail(fault.Wrap(result.Failure, result.Ending(), cause.Message, cause.Hint))
	case result.Verdict == verify.Recovered:
		d.End(result.Ending(), "sync-dns delivers.", "")
	default:
		d.End(result.Ending(), "Recovery was not shown.", d.Verification.Next)
	}
}

func (d *Document) addWatch(result verify.Result) {
	d.ExpectWatch()
	d.noteStandby(result.Standby)
	worded := d.Verification
	worded.Verdict = result.Verdict
	for _, evidence := range result.Evidence {
		detail, _ := wordEvidence(evidence, result.Facts)
		worded.Evidence = append(worded.Evidence, Evidence{evidence.Rule, evidence.Status, detail})
	}
	if decisive := result.Decisive(); decisive != nil {
		_, worded.Next = wordEvidence(*decisive, result.Facts)
	}
	general := "No tick of sync-dns was seen."
	if result.SawPass {
		general = "No reason was seen. Try `bosh vms`, and the agent's log on the VM."
	}
	for _, vm := range result.Lagging {
		worded.Lagging = append(worded.Lagging, LaggingVM{vm.Instance, vm.AgentID, vm.Acked, cmp.Or(vm.Trouble, general)})
	}
	if result.ProbeLeft != nil {
		d.Warn("The probe may not have been put back; a working sync-dns does that at its next tick. " +
			sentence(result.ProbeLeft.Error()))
	}
}

// sentence gives a phrase its capital and its full stop.
func sentence(phrase string) string {
	first, size := utf8.DecodeRuneInString(phrase)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(phrase[size:], ".") + "."
}
