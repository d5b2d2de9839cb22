package trace

import (
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const (
	onTheVM = "look at `monit summary` for bosh-dns, /var/vcap/sys/log/bosh-dns, /etc/resolv.conf, " +
		"and the version in /var/vcap/instance/dns/records.json."
	recursorTimeout = "bosh-dns also says that when its recursors time out."
)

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

func (t *tracer) resolverStage(heard *reply) Stage {
	switch {
	case t.resolver == "" && t.look != nil:
		return skipped(StageResolver, "Each VM's own was asked instead.")
	case t.resolver == "":
		return skipped(StageResolver, "No query was sent. Pass --resolver to send one.")
	case heard == nil:
		return skipped(StageResolver, "A name that starts with an index is served from /etc/hosts, not by bosh-dns.")
	}
	return t.judgeResolver(*heard).withOutcome(heard.outcome())
}

// judgeResolver accepts any part of the expected addresses, since bosh-dns leaves out unhealthy instances.
func (t *tracer) judgeResolver(heard reply) Stage {
	failed := func(more string) Stage { return lost(StageResolver, heard.String()+more, "On the VM, "+onTheVM) }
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
			`On the VM, look for "error recursing" in /var/vcap/sys/log/bosh-dns. `+t.adviceOnOutsideName())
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

// upstreams returns where a name goes that bosh-dns does not answer itself. The servers are known only on the VM.
func (t *tracer) upstreams() (StageName, []string) {
	switch {
	case t.kind == HandlerName && !t.own.Here:
		return StageHandler, nil
	case t.kind == HandlerName && t.expected.Handler.Source.Type == "http":
		return StageHandler, []string{t.expected.Handler.Source.URL}
	case t.kind == HandlerName && t.expected.Handler.Source.Type == "dns":
		return StageHandler, t.expected.Handler.Source.Recursors
	case t.kind == HandlerName:
		return StageHandler, nil
	case t.kind != OutsideName:
		return "", nil
	case t.own.Resolved:
		return StageResolved, t.own.Nameservers
	case t.own.NoRecursors:
		return StageRecursors, nil
	}
	return StageRecursors, t.own.Recursors
}

// upstreamStage passes if any server gives an address, since the VM moves on to the next when one fails.
func (t *tracer) upstreamStage(heard []reply) []Stage {
	name, _ := t.upstreams()
	switch {
	case name == "":
		return nil
	case name == StageHandler && t.expected.Code != "":
		return []Stage{lost(name,
			"The handler for "+t.expected.Domain+" denies every name below it, with "+string(t.expected.Code)+".",
			"If that is not meant, remove the handler from the manifest or runtime config, and deploy.")}
	case t.look != nil:
		return nil // the VMs have asked them
	case name == StageRecursors && t.own.NoRecursors:
		return []Stage{skipped(name, "bosh-dns has disable_recursors set, so the VM's other nameservers get the name.")}
	case len(heard) == 0 && t.own.Here:
		return []Stage{skipped(name, "This VM's files name no server to ask.")}
	case len(heard) == 0:
		return []Stage{skipped(name, "They can be asked only from the VM.")}
	}
	var said []string
	for _, one := range heard {
		said = append(said, one.String())
	}
	stage := passed(name, strings.Join(said, "; ")+".")
	if at := slices.IndexFunc(heard, reply.hasAddress); at >= 0 {
		stage.Addresses = heard[at].addresses
		return []Stage{stage.withOutcome(heard[at].outcome())}
	}
	stage.Status = Fault
	deniesName := func(one reply) bool { return one.code == boshdns.NXDomain || one.code == boshdns.NoError }
	if at := slices.IndexFunc(heard, deniesName); at >= 0 {
		stage.next = t.whereItGoes() + " Check the spelling. " + t.adviceOnAbsentName()
		return []Stage{stage.withOutcome(heard[at].outcome())}
	}
	stage.next = t.adviceOnDeadUpstream(name)
	return []Stage{stage.withOutcome(heard[0].outcome())}
}

func (t *tracer) adviceOnAbsentName() string {
	if t.kind == OutsideName && !isPublic(t.name) {
		return t.adviceOnOutsideName()
	}
	return "The name has to be added to those servers, not to BOSH."
}

func (t *tracer) adviceOnDeadUpstream(stage StageName) string {
	switch stage {
	case StageHandler:
		return "Check the job that serves " + t.expected.Domain + ", and the handler's source in its dns/handlers.json."
	case StageResolved:
		return "On the VM, run `resolvectl status`, and check that it can reach the servers that it lists."
	default:
		return "Check that the VM can reach its recursors. They come from bosh-dns's `recursors`, or else " +
			"from the network's `dns` in the cloud config. Programs may see NXDOMAIN meanwhile."
	}
}
