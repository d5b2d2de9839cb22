package verify

import (
	"path"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// A probe is a resend. A VM that has acknowledged the latest version may still hold an older file, and that file may
// have a name which the latest blob lacks.

// spared are the agents that the probe leaves alone.
type spared struct {
	agents []string // sorted
	// all is set when that leaves no VM that is up to date.
	all bool
}

// spare picks the VMs whose file was not seen to be the latest, if a resend to them could take any name. As for a
// publish, a run that asks for no VM's file knows of none.
func spare(director dnsblob.Snapshot, options Options) spared {
	if !options.Probe || options.AcceptRecordLoss || !options.AsksVMs && len(options.Held) == 0 {
		return spared{}
	}
	versions := map[string]int64{} // by instance id
	for _, file := range options.Held {
		for _, holder := range file.Holders {
			versions[path.Base(holder)] = file.Version
		}
	}
	latest := director.NewestVersion()
	askedForFiles := options.AsksVMs
	anyIsSafe := false
	resend := dnsblob.Plan{Steps: []dnsblob.Step{{Kind: dnsblob.Resend}}}
	var unseen dnsblob.Held // with no content, so that it may have any name
	for instance, vm := range director.Receivers() {
		version, wasSeen := versions[instance.UUID]
		askedForFiles = askedForFiles || wasSeen
		switch {
		case !vm.Holds(latest): // sync-dns sends it the blob in any case
		case version >= latest:
			anyIsSafe = true
		default:
			resend.ResendTo = append(resend.ResendTo, vm.AgentID)
		}
		if !wasSeen {
			unseen.Holders = append(unseen.Holders, instance.Name())
		}
	}
	if !askedForFiles {
		return spared{}
	}
	director.Held = append(slices.Clone(options.Held), unseen)
	resend.Weigh(&director)
	if !resend.Loss.Exists() {
		return spared{}
	}
	return spared{agents: slices.Sorted(slices.Values(resend.ResendTo)), all: !anyIsSafe}
}

func (s spared) has(agent string) bool {
	_, found := slices.BinarySearch(s.agents, agent)
	return found
}

// readFiles takes in the look that is made for the probe's sake. It counts for no verdict.
func (s State) readFiles(look JudgedSnapshot) State {
	fresh := s.options
	fresh.Held = look.Held
	s.spared = spare(*look.Snapshot, fresh)
	return s
}
