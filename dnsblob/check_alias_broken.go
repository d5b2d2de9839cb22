package dnsblob

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

var aliasBroken = Check{
	ID: "alias-broken",
	Finds: "An alias, of a job or of a link, that bosh-dns cannot answer: malformed, chained, or hidden by " +
		"another. Needs `--vms`.",
	Severity: "warning; info when it merely matches no instance",
	Remedy:   "Correct the alias in the manifest or the runtime config, and deploy.",
	Traits: trait.Traits{
		About:         trait.VM,
		WithoutTables: true,
	},
	lacks: lacksSeenVM,
	find:  findBrokenAliases,
}

func findBrokenAliases(s *Snapshot) []Finding {
	models := s.vmModels()
	findings := s.findOnVMs(func(vm *vmfacts.VM) (problems []vmProblem) {
		if vm.BoshDNS == nil {
			return nil
		}
		for _, file := range vm.BoshDNS.AliasFiles {
			if err := models.parse(file).err; err != nil {
				problems = append(problems, vmProblem{
					severity: Warning,
					what:     file.Path + " is malformed: " + words.Clip(err.Error()),
					impact:   "bosh-dns cannot start with that file, so do not restart it.",
					advice:   vmAdvice{text: redeployWith("the aliases")},
				})
			}
		}
		// Judged by the records that are due, an alias is not blamed for a file that is old.
		zone := models.due(vm)
		found := models.server(vm, zone).JobProblems()
		if zone == nil {
			found = slices.DeleteFunc(found, func(p boshdns.Problem) bool { return p.Kind == boshdns.NoInstance })
		}
		return append(problems, aliasProblems(found)...)
	}, nil)
	// These are the same on every VM. One whose group is gone stays until the next publish, and is no fault.
	for _, problem := range models.index(models.latest).LinkProblems() {
		if problem.Kind != boshdns.NoInstance {
			findings = append(findings, Finding{
				Severity: Warning,
				Summary:  words.Clip(problem.Why),
				Impact:   "No VM resolves it.",
				Next:     redeployWith("the link's alias"),
			})
		}
	}
	return findings
}

// aliasProblems puts all that match nothing in one: a shared runtime config often names groups that a site lacks.
func aliasProblems(found []boshdns.Problem) (problems []vmProblem) {
	var idle []boshdns.Problem
	var idleNames []string
	for _, problem := range found {
		if problem.Kind == boshdns.NoInstance {
			idle = append(idle, problem)
			idleNames = append(idleNames, problem.Alias)
			continue
		}
		problems = append(problems, vmProblem{
			severity: Warning,
			what:     "the alias " + words.Clip(problem.Alias) + " is not answered as it is written",
			impact:   words.Clip(problem.Why),
			advice:   vmAdvice{text: redeployWith("the alias")},
		})
	}
	if len(idle) == 0 {
		return problems
	}
	subject := words.Pick(len(idle), "the alias ", "the aliases ") + words.Clip(words.List(idleNames))
	const intended = "That is right for a group with no instances. Was one renamed? "
	return append(problems, vmProblem{
		severity: Info,
		what:     "no instance matches " + subject,
		impact:   words.Clip(idle[0].Why),
		advice:   vmAdvice{text: intended + redeployWith("the alias")},
	})
}
