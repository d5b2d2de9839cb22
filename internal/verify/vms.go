package verify

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// vmsEvidence says how far the proof reaches beyond the acknowledgements.
func (s State) vmsEvidence() Evidence {
	switch {
	case !slices.ContainsFunc(s.options.Held, func(held dnsblob.Held) bool { return len(held.Holders) > 0 }):
		return Evidence{RuleVMs, NotUsed, VMsNotSeen}
	case s.options.HeldPredates:
		return Evidence{RuleVMs, NotUsed, VMsNotSeenAgain}
	}
	return Evidence{RuleVMs, NotUsed, OnlyFilesSeen}
}

// held returns what an audit may take VMs to hold. Of a file from before the repair only the version still counts,
// since a VM never goes back to a lower one.
func (o Options) held() []dnsblob.Held {
	if !o.HeldPredates {
		return o.Held
	}
	var versions []dnsblob.Held
	for _, held := range o.Held {
		versions = append(versions, dnsblob.Held{Holders: []string{}, Version: held.Version})
	}
	return versions
}
