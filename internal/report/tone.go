package report

import (
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
)

// tone is what a status means to the reader, as the code of its colour.
type tone string

const (
	plain tone = ""
	bad   tone = "31"
	good  tone = "32"
	wary  tone = "33"
)

// toneOf returns the tone of whichever of the three value is, and otherwise none.
func toneOf[T comparable](value, isGood, isWary, isBad T) tone {
	switch value {
	case isGood:
		return good
	case isWary:
		return wary
	case isBad:
		return bad
	}
	return plain
}

func toneOfSeverity(s dnsblob.Severity) tone { return toneOf(s, "", dnsblob.Warning, dnsblob.Critical) }
func toneOfEvidence(s proof.Status) tone {
	return toneOf(s, proof.Passed, proof.Unseen, proof.Broken)
}
func toneOfVerdict(v proof.Verdict) tone {
	return toneOf(v, proof.Recovered, proof.Unproven, proof.Failed)
}
func toneOfStage(s trace.Status) tone  { return toneOf(s, trace.OK, "", trace.Fault) }
func toneOfState(s journal.State) tone { return toneOf(s, "", journal.Pending, "") }
