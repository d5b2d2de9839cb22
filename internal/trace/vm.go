package trace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const aliasNotHere vmfacts.Cause = trait.AliasNotHere

// vm is vmcheck's judgement of the name on one VM.
type vm struct {
	vmcheck.Verdict
	vmcheck.Expectation
	lookup vmfacts.Lookup
	job    *vmfacts.BoshDNS
	// fault is nil unless the lookup has a warning or worse.
	fault *Finding
}

func (v vm) wasAsked() bool { return len(v.Lookups) > 0 }

func (v vm) isJudged() bool { return v.wasAsked() && v.Excused == "" }

func (v vm) gaveRightAnswer() bool { return v.Resolved > 0 || v.isJudged() && v.fault == nil }

func (v vm) deployment() string {
	deployment, _, _ := vmfacts.Split(v.Instance)
	return deployment
}

// isHere reports whether the one VM is the machine that the command runs on.
func (t *tracer) isHere() bool { return t.look != nil && t.look.Local }

func (t *tracer) askedHere() bool { return t.isHere() && t.vms[0].wasAsked() }

// anyAddress reports whether any query was answered with one.
func (t *tracer) anyAddress() bool {
	return t.heard != nil && t.heard.hasAddress() || slices.ContainsFunc(t.vms, func(v vm) bool {
		return len(v.lookup.System.Addresses) > 0 || slices.ContainsFunc(v.lookup.Path, hasAddress)
	})
}

func hasAddress(probe vmfacts.Probe) bool { return probe.Answered > 0 }

func (t *tracer) enterVMs(verdicts []vmcheck.Verdict) {
	faults := map[string]*Finding{}
	for _, found := range t.findings {
		if found.IsAbout(trait.Lookup) && found.Severity.AtLeast(dnsblob.Warning) {
			for _, instance := range found.Instances {
				faults[instance] = found
			}
		}
	}
	for i, verdict := range verdicts {
		v := vm{Verdict: verdict, job: t.look.VMs[i].BoshDNS, fault: faults[verdict.Instance]}
		if v.wasAsked() {
			v.lookup = verdict.Lookups[0]
			v.Expectation = verdict.Expectations[0]
		}
		// An empty answer is right for a name that asks for unhealthy instances.
		if v.fault != nil && v.fault.Cause == trait.NoneInThatState && v.Want.Health == boshdns.Unhealthy {
			v.fault = nil
		}
		t.vms = append(t.vms, v)
	}
	t.spareOtherDeployments()
	t.adoptJobs()
}

// spareOtherDeployments skips the VMs that lack an alias because their whole deployment does.
func (t *tracer) spareOtherDeployments() {
	mayHaveIt := map[string]bool{}
	for _, v := range t.vms {
		if v.Status == vmcheck.Unreachable || v.wasAsked() && v.Want.Route == boshdns.ToRecords {
			mayHaveIt[v.deployment()] = true
		}
	}
	for i, v := range t.vms {
		if v.fault != nil && v.fault.Cause == trait.AliasNotHere && !mayHaveIt[v.deployment()] {
			t.vms[i].Verdict = v.Spare(v.fault.Check, aliasNotHere)
			t.vms[i].fault = nil
		}
	}
}

// adoptJobs has the earlier stages go by the name's commonest meaning. It prefers VMs that know the name at all,
// since an alias is often deployed to only some.
func (t *tracer) adoptJobs() {
	t.jobsKnown = t.isHere()
	votes := map[string]int{}
	var usual vm
	most := -1
	for _, v := range t.vms {
		if !v.wasAsked() {
			continue
		}
		means := meaning(v.Want)
		if v.Want.Route != boshdns.ToRecursors {
			votes[means]++
		}
		if votes[means] > most {
			usual, most = v, votes[means]
		}
	}
	if !usual.wasAsked() {
		return
	}
	t.jobsKnown = true
	t.addJobs(*usual.Jobs)
	job := cmp.Or(usual.job, &vmfacts.BoshDNS{})
	t.resolved = job.Resolved
	if job.Upcheck.Name != "" {
		t.jobs.Upchecks = []string{job.Upcheck.Name}
	}
}

// meaning is equal for two answers that were reached in the same way.
func meaning(answer boshdns.Answer) string {
	if answer.Alias == nil {
		return fmt.Sprint(answer.Route, " ", answer.Domain)
	}
	return fmt.Sprint(slices.Sorted(slices.Values(answer.Alias.Targets)))
}
