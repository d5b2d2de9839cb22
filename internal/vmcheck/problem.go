package vmcheck

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cure"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// problem is one thing that is wrong on one VM.
type problem struct {
	severity Severity
	cause    string
	hop      vmfacts.Hop // for a lookup
	what     string      // continues "On 3 VMs, "
	why      string      // where what is only the symptom
	impact   string
	remedy   remedy
	// cure is the step of --fix-vms that would end it, if there is one. It may be unsafe: see curedBy.
	cure cure.Cure
	// measured is what this VM showed. It does not keep VMs from sharing a finding, which gives the first one's.
	measured string
}

// remedy gives the advice for the VMs that share a problem.
type remedy func(on place) advice.Advice

func say(text string) remedy { return just(advice.Say(text)) }

func just(next advice.Advice) remedy { return func(place) advice.Advice { return next } }

func runOnVM(command string) remedy {
	return func(on place) advice.Advice { return advice.Run(on.run(command)...) }
}

// after puts a sentence in front.
func (r remedy) after(sentence string) remedy {
	return func(on place) advice.Advice { return advice.Say(sentence).Then(r(on)) }
}

// thenDeploy continues the words with ", then run bosh deploy".
func thenDeploy(first string) remedy {
	return func(on place) advice.Advice {
		return advice.Say(first + ", then run ").Command(on.inDeployments("deploy", "MANIFEST")...).Say(".")
	}
}

func redeployWith(what string) remedy {
	return thenDeploy("Correct " + what + " in the manifest or the runtime config")
}

// gather makes one finding of each distinct problem.
func (f *Fleet) gather(vms []*vm, problemsOf func(*vm) []problem) []Finding {
	type likeness struct {
		severity                         Severity
		hop                              vmfacts.Hop
		cause, what, why, impact, remedy string
	}
	var problems []problem
	var having [][]*vm
	positions := map[likeness]int{}
	anywhere := place{vms: []*vm{{VM: &vmfacts.VM{}}}}
	for _, v := range vms {
		for _, p := range problemsOf(v) {
			like := likeness{p.severity, p.hop, p.cause, p.what, p.why, p.impact, p.remedy(anywhere).Text}
			at, known := positions[like]
			if !known {
				at = len(problems)
				positions[like] = at
				problems = append(problems, p)
				having = append(having, nil)
			}
			if !known || having[at][len(having[at])-1] != v {
				having[at] = append(having[at], v)
			}
		}
	}
	findings := make([]Finding, len(problems))
	for i, p := range problems {
		findings[i] = p.finding(place{vms: having[i], isHere: f.look.Local})
	}
	return findings
}

func (p problem) finding(on place) Finding {
	where := words.Count(len(on.vms), "VM")
	if on.isHere {
		where = "this VM"
	}
	finding := Finding{
		Severity:  p.severity,
		Cause:     p.cause,
		Hop:       p.hop,
		Instances: namesOf(on.vms, func(*vm) bool { return true }),
		Summary:   "On " + where + ", " + p.what + ".",
		Why:       p.why,
		Impact:    p.impact,
		Next:      p.remedy(on),
	}
	switch {
	case p.measured == "":
	case len(on.vms) == 1:
		finding.Summary += " " + p.measured
	default:
		finding.Summary += " Seen on " + on.vms[0].Instance + ": " + p.measured
	}
	return finding
}
