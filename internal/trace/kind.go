package trace

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
)

// Kind is what sort of name is traced, which decides the stages that it passes.
type Kind string

// The kinds of name.
const (
	InstanceName Kind = "instance" // under the root domain
	LinkAlias    Kind = "link-alias"
	JobAlias     Kind = "job-alias"
	BelowAlias   Kind = "below-alias" // not an alias, but bosh-dns keeps it because one is above it
	Upcheck      Kind = "upcheck"
	HandlerName  Kind = "handler"
	OutsideName  Kind = "outside"
	UnknownName  Kind = "unknown" // only jobs' files, which were not seen, could tell
)

func (t *tracer) classify() Kind {
	kind := kindOf(t.expected)
	switch {
	case (kind == "" || kind == BelowAlias) && t.fitsUUIDAlias():
		return LinkAlias
	case kind != "":
		return kind
	case t.isUnderRoot(), t.unrecorded != "":
		return InstanceName
	}
	// VMs may still be served a name that the tables have lost.
	for _, zone := range t.laterZones() {
		if kind := kindOf(t.given[zone]); kind != "" {
			return kind
		}
	}
	switch {
	case isPublic(t.name):
		return OutsideName
	case t.jobsKnown && len(t.held) > 0 && len(t.laterZones()) == 0:
		return LinkAlias // the VM has no records, which is where such an alias would be
	case t.jobsKnown:
		return OutsideName
	}
	return UnknownName
}

// kindOf returns nothing for a name that nothing claims.
func kindOf(answer boshdns.Answer) Kind {
	switch {
	case answer.Route == boshdns.ToRecursors:
		return ""
	case answer.Route == boshdns.ToHandler:
		return HandlerName
	case answer.Route == boshdns.ToUpcheck:
		return Upcheck
	case answer.Alias != nil && answer.Alias.Source != "":
		return JobAlias
	case answer.Alias != nil:
		return LinkAlias
	case answer.ByAlias && len(answer.Addresses) == 0:
		return BelowAlias
	}
	return InstanceName
}

// fitsUUIDAlias reports whether a link alias would have the name, if its group had an instance with that UUID.
func (t *tracer) fitsUUIDAlias() bool {
	return slices.ContainsFunc(t.zone.Aliases, func(alias dnsblob.Alias) bool {
		before, after, hasPlace := strings.Cut(canonical(alias.Name), "_")
		rest, fitsStart := strings.CutPrefix(t.name, before)
		uuid, fitsEnd := strings.CutSuffix(rest, after)
		return alias.Placeholder == "uuid" && hasPlace && fitsStart && fitsEnd && !strings.Contains(uuid, ".")
	})
}

func isUnder(name, domain string) bool {
	return domain != "" && strings.HasSuffix(name, "."+canonical(domain))
}

func (t *tracer) isUnderRoot() bool {
	root := "bosh"
	if t.snapshot != nil {
		root = cmp.Or(t.snapshot.Settings.Domain, root)
	}
	return isUnder(t.name, root)
}

// isPublic reports whether the name is under a top-level domain of the Internet.
func isPublic(name string) bool {
	_, listed := publicsuffix.PublicSuffix(name[strings.LastIndexByte(name, '.')+1:])
	return listed
}

func (t *tracer) needsRecords() bool {
	switch t.kind {
	case OutsideName, HandlerName, Upcheck, UnknownName:
		return false
	case InstanceName, LinkAlias, JobAlias, BelowAlias:
	}
	return len(t.aliasStage()) == 0
}

func (t *tracer) givesOnlyAddresses() bool {
	isName := func(target string) bool { return !isAddress(target) }
	return t.expected.Alias != nil && len(t.expected.Addresses) > 0 &&
		!slices.ContainsFunc(t.expected.Alias.Targets, isName)
}

// aliasStage is there only for a name whose answer is the same whatever the records hold.
func (t *tracer) aliasStage() []Stage {
	switch {
	case t.kind == JobAlias && t.givesOnlyAddresses():
		return []Stage{passed(StageAliases, AliasGives, t.expected.Addresses...)}
	case t.kind == BelowAlias:
		return []Stage{lost(StageAliases, HiddenByAlias)}
	case t.broken == nil, t.unrecorded != "":
		return nil
	case t.broken.Kind == boshdns.Loop:
		return []Stage{lost(StageAliases, AliasLoop)}
	case t.broken.Kind == boshdns.NoInstance && t.broken.Target != "":
		return nil
	}
	return []Stage{lost(StageAliases, AliasBroken)}
}

func (t *tracer) claimedBy() string {
	domain := t.expected.Domain
	for _, zone := range t.laterZones() {
		domain = cmp.Or(domain, t.given[zone].Domain)
	}
	return domain
}
