package trace

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
)

// resolverStages puts the reply to --resolver first. That does not hide a fault in this VM's own resolver.
func (t *tracer) resolverStages() []Stage {
	switch {
	case t.heard != nil && t.expected.HostsOnly && !t.askedHere():
		return []Stage{skipped(StageResolver, ServedFromHosts)}
	case t.heard != nil && !t.expected.HostsOnly:
		stages := []Stage{t.heardStage(*t.heard)}
		if t.askedHere() && t.ownResolverStage().atFault() {
			stages = append(stages, t.ownResolverStage())
		}
		return stages
	case t.askedHere():
		return []Stage{t.ownResolverStage()}
	case t.isHere():
		return []Stage{skipped(StageResolver, NameCannotBeAsked)}
	case t.look != nil:
		return []Stage{skipped(StageResolver, VMsAskedInstead)}
	}
	return []Stage{skipped(StageResolver, NoQuerySent)}
}

func (t *tracer) heardStage(heard Reply) Stage {
	stage := t.judgeResolver(heard)
	stage.Outcome = heard.outcome()
	stage.Reply = heard
	if stage.Reason == ResolverGivesOthers {
		stage.Reply.Addresses = outside(heard.Addresses, t.expected.Addresses)
	}
	return stage
}

// judgeResolver accepts any part of the expected addresses, since bosh-dns leaves out unhealthy instances.
func (t *tracer) judgeResolver(heard Reply) Stage {
	passedOn := t.kind == OutsideName || t.kind == UnknownName
	switch {
	case heard.TimedOut:
		return lost(StageResolver, ResolverTimedOut)
	case heard.Code == boshdns.Refused && passedOn:
		return skipped(StageResolver, RecursorsOff)
	case heard.Code == boshdns.NXDomain && (passedOn || t.kind == HandlerName):
		return lost(StageResolver, NotFoundBehind)
	case heard.Code == boshdns.NXDomain:
		return lost(StageResolver, NotFoundByResolver)
	case heard.Code != boshdns.NoError:
		return lost(StageResolver, ResolverFails)
	case !heard.hasAddress() && t.expected.Health == boshdns.Unhealthy:
		return passed(StageResolver, NoneUnhealthy)
	case !heard.hasAddress() && t.expected.Health == boshdns.Healthy:
		return lost(StageResolver, NoneHealthy)
	case !heard.hasAddress():
		return lost(StageResolver, EmptyAnswer)
	case len(t.expected.Addresses) > 0 && len(outside(heard.Addresses, t.expected.Addresses)) > 0:
		return lost(StageResolver, ResolverGivesOthers)
	}
	return passed(StageResolver, ResolverGives, heard.Addresses...)
}

// outside returns the addresses that are not among the sorted ones allowed.
func outside(addresses, allowed []string) []string {
	return slices.DeleteFunc(slices.Clone(addresses), func(address string) bool {
		_, isAllowed := slices.BinarySearch(allowed, address)
		return isAllowed
	})
}
