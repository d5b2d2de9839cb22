package verify

import (
	"path"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// A probe is a resend. A VM that has acknowledged the latest version may still hold an older file, and that file may
// have a name which the latest blob lacks.

// spared are the agents that the probe leaves alone.
type spared struct {
	agents map[string]bool
	// all is set when that leaves no VM that is up to date.
	all bool
}

// spare picks the VMs whose file was not seen to be the latest, if any name is at stake. As for a publish, a run that
// asks for no file knows of none.
func spare(director dnsblob.Snapshot, options Options) spared {
	if !options.Probe || options.AcceptRecordLoss || !options.AsksVMs && !options.hasFiles() {
		return spared{}
	}
	director.Held = options.Held
	director.VMs = &vmfacts.Look{} // so that a file which is not among them counts as not seen
	if len(director.NamesLostByPublish()) == 0 {
		return spared{}
	}
	latest := director.NewestVersion()
	hasLatest := map[string]bool{}
	for _, file := range options.Held {
		for _, holder := range file.Holders {
			hasLatest[path.Base(holder)] = file.Version >= latest
		}
	}
	result := spared{agents: map[string]bool{}}
	safe := 0
	for instance, vm := range director.Receivers() {
		switch {
		case !vm.Holds(latest): // sync-dns sends it the blob in any case
		case hasLatest[instance.UUID]:
			safe++
		default:
			result.agents[vm.AgentID] = true
		}
	}
	result.all = safe == 0 && len(result.agents) > 0
	return result
}

func (o Options) hasFiles() bool {
	return slices.ContainsFunc(o.Held, func(held dnsblob.Held) bool { return len(held.Holders) > 0 })
}

// readFiles takes in the look that is made for the probe's sake. It counts for no verdict.
func (s State) readFiles(look JudgedSnapshot) State {
	fresh := s.options
	fresh.Held = look.Held
	s.spared = spare(*look.Snapshot, fresh)
	return s
}
