package vmcheck

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var aliasBroken = Check{
	ID: "alias-broken",
	Finds: "An alias, of a job or of a link, that bosh-dns cannot answer: malformed, chained, or hidden by " +
		"another. Needs `--vms`.",
	Severity: "warning; info when it merely matches no instance",
	Remedy:   "Correct the alias in the manifest or the runtime config, and deploy.",
	Traits: trait.Traits{Causes: []trait.Cause{
		{ID: "malformed-file", Meaning: "A job's aliases.json cannot be read"},
		{ID: "loop", Meaning: "The alias leads back to itself"},
		{ID: "malformed", Meaning: "A target is not a name that bosh-dns takes"},
		{ID: "chained", Meaning: "A target is an alias that bosh-dns does not follow"},
		{ID: "outside", Meaning: "A target is an external name"},
		{ID: "hidden", Meaning: "Another alias, or a handler, gets the name"},
		{ID: "no-instance", Meaning: "No record matches its targets"},
	}},
	onEach: brokenJobAliases,
	onAll:  brokenLinkAliases,
}

func brokenJobAliases(v *vm) (problems []problem) {
	if v.BoshDNS == nil {
		return nil
	}
	for _, file := range v.config().malformed {
		problems = append(problems, problem{
			severity: warning, cause: "malformed-file",
			what:   file.Path + " is malformed: " + words.Clip(file.Problem),
			impact: "bosh-dns cannot start with that file, so do not restart it.",
			remedy: redeployWith("the aliases"),
		})
	}
	// Judged by the records that are due, an alias is not blamed for a file that is old.
	due := v.due()
	var idle []boshdns.Problem
	for _, found := range due.jobProblems() {
		if found.Kind == boshdns.NoInstance {
			idle = append(idle, found)
			continue
		}
		problems = append(problems, problem{
			severity: warning, cause: string(found.Kind),
			what: "the alias " + words.Clip(found.Alias) + " is not answered as it is written",
			why:  words.Clip(found.Why), impact: "Programs that use the alias get no address, or a wrong one.",
			remedy: redeployWith("the alias"),
		})
	}
	if len(idle) == 0 || due.records == nil {
		return problems
	}
	return append(problems, matchNothing(idle))
}

// matchNothing makes one problem of all: a shared runtime config often names groups that a site lacks.
func matchNothing(idle []boshdns.Problem) problem {
	names := make([]string, len(idle))
	for i, found := range idle {
		names[i] = found.Alias
	}
	return problem{
		severity: info, cause: string(boshdns.NoInstance),
		what: "no instance matches " + words.Pick(len(idle), "the alias ", "the aliases ") + words.Clip(words.List(names)),
		why:  words.Clip(idle[0].Why), impact: "Programs that use such an alias get no address.",
		remedy: redeployWith("the alias").after("That is right for a group with no instances. Was one renamed?"),
	}
}

// brokenLinkAliases are the same on every VM. One whose group is gone stays until the next publish, and is no fault.
func brokenLinkAliases(f *Fleet) (findings []Finding) {
	for _, found := range f.models.index(f.files.latestRead()).LinkProblems() {
		if found.Kind != boshdns.NoInstance {
			findings = append(findings, Finding{
				Severity: warning, Cause: string(found.Kind),
				Summary: words.Clip(found.Why),
				Impact:  "No VM resolves it.",
				Next:    advice.Say("Correct the link's alias in the manifest that provides it, and deploy that."),
			})
		}
	}
	return findings
}
