package trace

import (
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const recursorTimeout = "bosh-dns also says that when its recursors time out."

var ifItStillFails = lookOnTheVM("If the name still fails on a VM, ")

func lookOnTheVM(lead string) advice.Advice {
	return advice.Say(lead + "look at ").Command("monit summary").Say(" for bosh-dns, /var/vcap/sys/log/bosh-dns, " +
		"/etc/resolv.conf, and the version in /var/vcap/instance/dns/records.json.")
}

func (r reply) outcome() string {
	switch {
	case r.timedOut:
		return "timeout"
	case r.code == "":
		return "unreachable"
	case r.code != boshdns.NoError:
		return strings.ToLower(string(r.code))
	case !r.hasAddress():
		return "empty"
	}
	return "answered"
}

// String is a sentence without its full stop.
func (r reply) String() string {
	switch {
	case r.timedOut:
		return r.server + " timed out"
	case r.code == "":
		return r.server + " cannot be reached: " + r.failure
	case r.code != boshdns.NoError:
		return r.server + " answers " + string(r.code)
	case !r.hasAddress():
		return r.server + " answers with no address"
	}
	return r.server + " answers " + words.List(r.addresses)
}

// resolverStages puts the reply to --resolver first. That does not hide a fault in this VM's own resolver.
func (t *tracer) resolverStages() []Stage {
	switch {
	case t.heard != nil && t.expected.HostsOnly && !t.askedHere():
		return []Stage{skipped(StageResolver, "A name that starts with an index is served from /etc/hosts, not by bosh-dns.")}
	case t.heard != nil && !t.expected.HostsOnly:
		stages := []Stage{t.judgeResolver(*t.heard).withOutcome(t.heard.outcome())}
		if t.askedHere() && t.ownResolverStage().atFault() {
			stages = append(stages, t.ownResolverStage())
		}
		return stages
	case t.askedHere():
		return []Stage{t.ownResolverStage()}
	case t.isHere():
		return []Stage{skipped(StageResolver, "A VM can be asked only for a name of letters, digits, - and _.")}
	case t.look != nil:
		return []Stage{skipped(StageResolver, "Each VM's own was asked instead.")}
	}
	return []Stage{skipped(StageResolver, "No query was sent. Pass --resolver to send one.")}
}

// judgeResolver accepts any part of the expected addresses, since bosh-dns leaves out unhealthy instances.
func (t *tracer) judgeResolver(heard reply) Stage {
	failed := func(more string) Stage { return lost(StageResolver, heard.String()+more, lookOnTheVM("On the VM, ")) }
	passedOn := t.kind == OutsideName || t.kind == UnknownName
	unexpected := outside(heard.addresses, t.expected.Addresses)
	switch {
	case heard.timedOut:
		return failed(": nothing answered, which says nothing about the name. bosh-dns may be hung.")
	case heard.code == boshdns.Refused && passedOn:
		return skipped(StageResolver, heard.String()+": it has no such alias, and its recursors are off. "+
			"That is usual on Noble, where systemd-resolved (127.0.0.53) takes outside names.")
	case heard.code == boshdns.NXDomain && (passedOn || t.kind == HandlerName):
		return lost(StageResolver, heard.String()+". "+recursorTimeout,
			advice.Say(`On the VM, look for "error recursing" in /var/vcap/sys/log/bosh-dns.`).Then(t.adviceOnOutsideName()))
	case heard.code == boshdns.NXDomain:
		return failed(": it is running, and does not know the name.")
	case heard.code != boshdns.NoError:
		return failed(".")
	case !heard.hasAddress() && t.expected.Health == boshdns.Unhealthy:
		return passed(StageResolver, heard.String()+". The name asks for unhealthy instances, and there are none.")
	case !heard.hasAddress() && t.expected.Health == boshdns.Healthy:
		return failed(". The name asks for healthy instances, and none is known to be. A first query can be so too.")
	case !heard.hasAddress():
		return failed(". Before v1.18, that is how bosh-dns says that it does not know a name.")
	case len(unexpected) > 0 && len(t.expected.Addresses) > 0:
		heard.addresses = unexpected
		return failed(", which the records do not give.")
	}
	return found(StageResolver, heard.server+" answers", heard.addresses)
}

// outside returns the addresses that are not among the sorted ones allowed.
func outside(addresses, allowed []string) []string {
	return slices.DeleteFunc(slices.Clone(addresses), func(address string) bool {
		_, isAllowed := slices.BinarySearch(allowed, address)
		return isAllowed
	})
}
