package vmcheck

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// Expectation is how one VM takes a name, for those who show more of a lookup than its finding.
type Expectation struct {
	// Jobs are its aliases and handlers, and Want is what the name should give with those.
	Jobs *boshdns.Config
	Want boshdns.Answer
	// Suspects are the servers to blame, if only some at the hop of its finding are.
	Suspects []vmfacts.Probe
}

func (v *vm) expectations() (expectations []Expectation) {
	for i, lookup := range v.Lookups {
		t := v.try(lookup, v.due())
		expectation := Expectation{Jobs: &v.config().Config, Want: t.want}
		if p := v.lookupResults()[i].problem; p != nil {
			if found := t.locate(); found != nil && found.hop == p.hop {
				expectation.Suspects = found.probes
			}
		}
		expectations = append(expectations, expectation)
	}
	return expectations
}

// Spare returns the verdict without the blame of one check, which does not apply to the VM for that reason.
func (v Verdict) Spare(check string, reason vmfacts.Cause) Verdict {
	v.Checks = slices.DeleteFunc(slices.Clone(v.Checks), func(blamed string) bool { return blamed == check })
	v.Excused = reason
	if len(v.Checks) == 0 {
		v.Status = Skipped
		v.Reason = reason
	}
	return v
}
