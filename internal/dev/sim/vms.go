package sim

import (
	"context"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// visit is the truth about one look at the VMs.
type visit struct {
	began time.Duration
	files []givenFile
	// lowered is the run's, as it stood then.
	lowered []string
	// unreached and hung count the VMs whose agent, and whose bosh-dns, did not answer.
	unreached, hung int
}

const resolverAddress = "127.0.0.2"

// askVMs is session.Fleet's Ask. The director carries on while it goes from VM to VM.
func (r *run) askVMs(ctx context.Context) (fleet.Survey, error) {
	w := r.world
	var agents []string
	err := api{r}.ask(ctx, reading, func() error {
		agents = w.primary.activeAgents()
		return nil
	})
	if err != nil {
		return fleet.Survey{}, err
	}
	w.logf("%s asks the VMs", r)
	seen := &visit{began: w.now(), lowered: r.lowered}
	if r.watch != nil {
		r.comeTo(onLastLook)
	}
	survey := fleet.Survey{Look: &vmfacts.Look{}}
	for _, name := range agents {
		r.actor.sleepBetween(0, 2*time.Second)
		if err := endOf(ctx); err != nil {
			return fleet.Survey{}, err
		}
		facts := vmfacts.VM{Instance: nameOf(w.agents[name].instance), AgentID: name, GroupSize: len(agents)}
		w.logIn(name, &facts, seen)
		survey.Look.VMs = append(survey.Look.VMs, facts)
	}
	for _, file := range seen.files {
		survey.Held = append(survey.Held, w.asHeld(file))
	}
	r.visit = seen
	if r.watch == nil {
		r.files = seen.files
	}
	return survey, nil
}

func (w *world) logIn(name string, facts *vmfacts.VM, seen *visit) {
	vm := w.agents[name]
	if vm.silent || vm.deleted {
		facts.Unseen = &vmfacts.Unseen{Cause: vmfacts.SilentAgent, Detail: "timed out"}
		seen.unreached++
		return
	}
	seen.files = append(seen.files, givenFile{name, vm.file})
	facts.Records = vmfacts.Records{State: vmfacts.FileMissing}
	if vm.file != nil {
		facts.Records = vmfacts.Records{State: vmfacts.FileRead, Version: vm.file.version}
	}
	answer := vmfacts.Answer{Status: vmfacts.NoError, Addresses: []string{"127.0.0.1"}}
	if vm.resolverHangs {
		answer = vmfacts.Answer{Status: vmfacts.NoReply}
		seen.hung++
	}
	facts.System.Nameservers = []string{resolverAddress}
	facts.BoshDNS = &vmfacts.BoshDNS{
		Address: resolverAddress,
		Monit:   vmfacts.Monit{Heard: true, Server: vmfacts.Running, Resolvconf: vmfacts.Running},
		Upcheck: vmfacts.Lookup{Name: "upcheck.bosh-dns", BoshDNS: answer, System: answer},
	}
}

func (w *world) hangResolver() {
	if vm := w.someVM(); vm != nil {
		vm.resolverHangs = true
	}
}

// checkVisit holds a recovery under --vms to a fresh look, in which every VM was well.
func (r *run) checkVisit(version int64) {
	w := r.world
	seen := r.visit
	if seen == nil || seen.began < r.watch.began {
		w.violate(RecoveryWasSeen, "%s says recovered, and it did not look at the VMs again", r)
		return
	}
	w.saw("recovered, with the VMs asked")
	behind := slices.DeleteFunc(slices.Clone(seen.files), func(file givenFile) bool {
		return file.content != nil && file.content.version >= version
	})
	if seen.unreached+seen.hung > 0 || len(behind) > r.options.Verify.AllowLagging {
		w.violate(RecoveryWasSeen, "%s says recovered, with %d VMs unreached, %d resolvers hung and %d files behind",
			r, seen.unreached, seen.hung, len(behind))
	}
	for _, file := range seen.files {
		if r.isAltered(file, &w.primary.tables) && file.content.version == r.verdict.Facts.Version {
			w.violate(RecoveryWasSeen, "%s says recovered, and it saw other names on %s", r, file.agent)
		}
	}
}
