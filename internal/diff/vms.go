package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// VMs is what changed on the VMs that both snapshots checked.
type VMs struct {
	Compared int      `json:"compared"`
	Changes  []Change `json:"changes"`
	// LostBoshDNS are the VMs on which bosh-dns answered before, and now does not, or is not installed.
	LostBoshDNS []string `json:"lost_bosh_dns"`
	// OnlyInOld and OnlyInNew were checked in one snapshot alone: made, deleted, left out, skipped or unreachable.
	OnlyInOld []string `json:"only_in_old"`
	OnlyInNew []string `json:"only_in_new"`
	NewCAs    []Trust  `json:"new_cas"`
}

// LostNames are those that gave an address on some VM, and now give none there.
func (v *VMs) LostNames() (names []string) {
	for _, change := range v.Changes {
		if change.About == Lookup && len(change.After) == 0 {
			names = append(names, change.Item)
		}
	}
	return sorted(names)
}

// Change is one fact that changed in the same way on some VMs.
type Change struct {
	About Subject `json:"about"`
	// Item is the setting, the CA file or the name.
	Item      string   `json:"item"`
	Before    []string `json:"before"`
	After     []string `json:"after"`
	Instances []string `json:"instances"`
}

// Subject is what a Change is about.
type Subject string

// The subjects.
const (
	BoshDNS Subject = "bosh-dns"
	CAs     Subject = "cas"
	Lookup  Subject = "lookup"
)

// Trust says how far a CA has spread that some VM did not trust in the old snapshot.
type Trust struct {
	File string `json:"file"`
	// Key is the first 16 hex digits of the SHA-256 of the CA's public key.
	Key        string   `json:"key"`
	TrustedBy  int      `json:"trusted_by"`
	Missing    []string `json:"missing"`
	NotChecked int      `json:"not_checked"`
	// Everywhere is set only if every VM of the director was checked, and each one with bosh-dns trusts it.
	Everywhere bool `json:"everywhere"`
}

// vmSummary is a VM that was seen. A VM that was not, or that a deploy is changing, has only its name.
type vmSummary struct {
	instance           string
	seen               bool
	installed, answers bool
	facts              []fact
}

type fact struct {
	about  Subject
	item   string
	values []string
}

func summarizeVMs(look *vmfacts.Look, verdicts []vmcheck.Verdict) (summaries []vmSummary) {
	deploying := map[string]bool{}
	for _, verdict := range verdicts {
		deploying[verdict.Instance] = verdict.Excused == vmcheck.Deploying
	}
	for _, vm := range look.VMs {
		s := vmSummary{instance: vm.Instance, seen: vm.Unseen == nil && !deploying[vm.Instance]}
		if s.seen {
			s.installed = vm.BoshDNS != nil
			s.answers = s.installed && vm.BoshDNS.Answers()
			s.facts = append(boshDNSFacts(vm.BoshDNS), lookupFacts(vm.Lookups)...)
		}
		summaries = append(summaries, s)
	}
	return summaries
}

func boshDNSFacts(job *vmfacts.BoshDNS) (facts []fact) {
	add := func(item string, values ...string) { facts = append(facts, fact{BoshDNS, item, values}) }
	if job == nil {
		add("state", "not installed")
		return facts
	}
	add("state", either(job.Answers(), "answers", "does not answer"))
	add("address", job.Address)
	add("reached through", either(job.Resolved, "systemd-resolved", "resolv.conf"))
	add("health checks", either(job.Health, "on", "off"))
	var recursors, domains []string
	for _, upstream := range job.Recursors {
		recursors = append(recursors, upstream.Address)
	}
	for _, handler := range job.Handlers {
		domains = append(domains, handler.Domain)
	}
	add("recursors", sorted(recursors)...)
	add("handlers", sorted(domains)...)
	for _, certificate := range job.CertificatesInUse() {
		if len(certificate.Keys) > 0 {
			facts = append(facts, fact{CAs, certificate.File, sorted(certificate.Keys)})
		}
	}
	return facts
}

func lookupFacts(lookups []vmfacts.Lookup) (facts []fact) {
	for _, lookup := range lookups {
		facts = append(facts, fact{Lookup, lookup.Name, sorted(lookup.System.Addresses)})
	}
	return facts
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func sorted(values []string) []string {
	return slices.Compact(append([]string{}, slices.Sorted(slices.Values(values))...))
}

func (s vmSummary) values(about Subject, item string) (values []string, known bool) {
	at := slices.IndexFunc(s.facts, func(f fact) bool { return f.about == about && f.item == item })
	if at < 0 {
		return nil, false
	}
	return s.facts[at].values, true
}

func seenByName(vms []vmSummary) (byName map[string]vmSummary, names []string) {
	byName = map[string]vmSummary{}
	for _, vm := range vms {
		if vm.seen {
			byName[vm.instance] = vm
			names = append(names, vm.instance)
		}
	}
	return byName, names
}

// compareVMs takes the number of VMs that the director has now.
func compareVMs(before, after []vmSummary, running int) *VMs {
	earlier, oldNames := seenByName(before)
	_, newNames := seenByName(after)
	vms := &VMs{
		Changes: []Change{}, LostBoshDNS: []string{}, NewCAs: []Trust{},
		OnlyInOld: sorted(without(oldNames, newNames)), OnlyInNew: sorted(without(newNames, oldNames)),
	}
	changeAt := map[string]int{}
	for _, now := range after {
		was, inBoth := earlier[now.instance]
		if !inBoth || !now.seen {
			continue
		}
		vms.Compared++
		if was.answers && !now.answers || was.installed && !now.installed {
			vms.LostBoshDNS = append(vms.LostBoshDNS, now.instance)
		}
		for _, change := range changesOn(was, now) {
			key := strings.Join(slices.Concat([]string{string(change.About), change.Item}, change.Before, []string{""}, change.After), "\n")
			if _, known := changeAt[key]; !known {
				changeAt[key] = len(vms.Changes)
				vms.Changes = append(vms.Changes, change)
			}
			same := &vms.Changes[changeAt[key]]
			same.Instances = append(same.Instances, now.instance)
		}
	}
	for _, ca := range newCAs(earlier, after) {
		vms.NewCAs = append(vms.NewCAs, trustIn(ca, after, running))
	}
	return vms
}

// changesOn compares only what both sides know, so a --name that was given once is no change.
func changesOn(was, now vmSummary) (changes []Change) {
	for _, f := range now.facts {
		if before, known := was.values(f.about, f.item); known && !slices.Equal(before, f.values) {
			changes = append(changes, Change{About: f.about, Item: f.item, Before: before, After: f.values})
		}
	}
	return changes
}

type authority struct{ file, key string }

// newCAs returns each CA that a VM trusts now, and that not every VM trusted before.
func newCAs(earlier map[string]vmSummary, after []vmSummary) (added []authority) {
	withBoshDNS := 0
	trustedBefore := map[authority]int{}
	for _, vm := range earlier {
		if vm.installed {
			withBoshDNS++
		}
		for _, ca := range vm.authorities() {
			trustedBefore[ca]++
		}
	}
	for _, vm := range after {
		for _, ca := range vm.authorities() {
			if trustedBefore[ca] < max(withBoshDNS, 1) && !slices.Contains(added, ca) {
				added = append(added, ca)
			}
		}
	}
	slices.SortFunc(added, func(a, b authority) int { return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.file, b.file)) })
	return added
}

func (s vmSummary) authorities() (trusted []authority) {
	for _, f := range s.facts {
		for _, key := range f.values {
			if f.about == CAs {
				trusted = append(trusted, authority{f.item, key})
			}
		}
	}
	return trusted
}

func trustIn(ca authority, vms []vmSummary, running int) Trust {
	trust := Trust{File: ca.file, Key: ca.key, Missing: []string{}, NotChecked: max(running, len(vms))}
	for _, vm := range vms {
		if !vm.seen {
			continue
		}
		trust.NotChecked--
		switch {
		case slices.Contains(vm.authorities(), ca):
			trust.TrustedBy++
		case vm.installed:
			trust.Missing = append(trust.Missing, vm.instance)
		}
	}
	trust.Everywhere = running > 0 && trust.NotChecked == 0 && len(trust.Missing) == 0
	return trust
}
