package trace

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// setup is the aliases and handlers that some VMs have in common, and what the name means under them.
type setup struct {
	jobs     boshdns.Config
	resolved bool
	want     boshdns.Answer
	vms      int
}

// adoptJobsOfVMs works out what the name means on each VM. The earlier stages go by the commonest meaning.
func (t *tracer) adoptJobsOfVMs() {
	t.setups = map[string]*setup{}
	byFiles := map[string]*setup{}
	var setups []*setup
	for _, vm := range t.look.VMs {
		if vm.Unseen != nil {
			continue
		}
		key := filesOf(vm.BoshDNS)
		if byFiles[key] == nil {
			byFiles[key] = t.newSetup(vm.BoshDNS)
			setups = append(setups, byFiles[key])
		}
		byFiles[key].vms++
		t.setups[vm.Instance] = byFiles[key]
	}
	if len(setups) == 0 {
		return
	}
	usual := commonest(setups)
	t.jobs.AliasFiles = append(t.jobs.AliasFiles, usual.jobs.AliasFiles...)
	t.jobs.Handlers = usual.jobs.Handlers
	t.jobsKnown = true
	t.own.Resolved = usual.resolved
	t.truth = t.truth.with(t.jobs)
}

func filesOf(job *vmfacts.BoshDNS) string {
	if job == nil {
		return ""
	}
	key := fmt.Sprintf("%t %q", job.Resolved, job.AliasFiles)
	for _, handler := range job.Handlers {
		key += fmt.Sprintf(" %q %q", handler.Domain, handler.Type)
	}
	return key
}

func (t *tracer) newSetup(job *vmfacts.BoshDNS) *setup {
	s := &setup{}
	job = cmp.Or(job, &vmfacts.BoshDNS{})
	for _, file := range job.AliasFiles {
		// A running bosh-dns never loaded a file that it cannot parse.
		if parsed, err := boshdns.ParseAliasFile(file.Path, []byte(file.Text)); err == nil {
			s.jobs.AliasFiles = append(s.jobs.AliasFiles, parsed)
		}
	}
	for _, handler := range job.Handlers {
		source := boshdns.HandlerSource{Type: handler.Type}
		s.jobs.Handlers = append(s.jobs.Handlers, boshdns.Handler{Domain: handler.Domain, Source: source})
	}
	s.resolved = job.Resolved
	s.want = t.truth.with(s.jobs).resolve(t.name)
	return s
}

// commonest prefers a setup that knows the name at all, since an alias is often deployed to only some VMs.
func commonest(setups []*setup) *setup {
	votes := map[string]int{}
	for _, s := range setups {
		if s.want.Route != boshdns.ToRecursors {
			votes[meaning(s.want)] += s.vms
		}
	}
	return slices.MaxFunc(setups, func(a, b *setup) int {
		return cmp.Or(votes[meaning(a.want)]-votes[meaning(b.want)], a.vms-b.vms)
	})
}

// meaning is equal for two answers that were reached in the same way.
func meaning(answer boshdns.Answer) string {
	if answer.Alias == nil {
		return fmt.Sprint(answer.Route, " ", answer.Domain)
	}
	return fmt.Sprint(slices.Sorted(slices.Values(answer.Alias.Targets)))
}
