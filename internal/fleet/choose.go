package fleet

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshapi"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// member is one instance with a VM, as the API lists it, and what came of asking it.
type member struct {
	boshapi.VM
	groupSize int
	seen      *inspection
	unseen    *vmfacts.Unseen
}

func (m *member) name() string { return m.Deployment + "/" + m.Group + "/" + m.ID }

// matches takes GROUP, GROUP/ID or GROUP/INDEX, or a whole name as our own output spells it.
func (m *member) matches(instance string) bool {
	group, id, _ := strings.Cut(instance, "/")
	return instance == m.name() ||
		group == m.Group && (id == "" || strings.EqualFold(id, m.ID) || id == strconv.Itoa(m.Index))
}

// choose applies --deployment and --instance. One that matches nothing is an error, lest a typo pass for health.
func (o Options) choose(list listing) ([]*member, error) {
	among, err := list.named()
	if err != nil || !among.eachHasVMs() {
		among, err = list.all()
	}
	if err != nil {
		return nil, err
	}
	for _, name := range o.Deployments {
		if !slices.Contains(among.deployments, name) {
			return nil, fault.New(fault.Failed,
				fmt.Sprintf("The director has no deployment %q that this login may see.", name),
				"Use -d with one that `bosh deployments` lists"+such(among.deployments)+".")
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(among.members), func(m *member) bool {
		return len(o.Deployments) > 0 && !slices.Contains(o.Deployments, m.Deployment)
	})
	for _, instance := range o.Instances {
		if !slices.ContainsFunc(chosen, func(m *member) bool { return m.matches(instance) }) {
			return nil, o.noSuchInstance(instance, chosen)
		}
	}
	return slices.DeleteFunc(chosen, func(m *member) bool {
		return len(o.Instances) > 0 && !slices.ContainsFunc(o.Instances, m.matches)
	}), nil
}

func (o Options) noSuchInstance(instance string, among []*member) error {
	var groups []string
	for _, m := range among {
		groups = append(groups, m.Group)
	}
	slices.Sort(groups)
	return fault.New(fault.Failed,
		fmt.Sprintf("No instance %q has a VM in %s.", instance, cmp.Or(words.List(o.Deployments), "any deployment")),
		"Use --instance GROUP or GROUP/ID, with a group that `bosh vms` lists"+such(slices.Compact(groups))+".")
}

func such(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return ": " + words.List(names)
}

// targets makes one task of each instance group that was chosen whole, and one of each other instance. A list of ids
// would go into the task's description, which MySQL limits to 255 characters.
func targets(chosen []*member) (all []target) {
	for len(chosen) > 0 {
		first := chosen[0]
		size := first.groupSize
		if size > len(chosen) || chosen[size-1].Group != first.Group || chosen[size-1].Deployment != first.Deployment {
			all = append(all, first.alone())
			chosen = chosen[1:]
			continue
		}
		all = append(all, target{deployment: first.Deployment, group: first.Group, members: chosen[:size]})
		chosen = chosen[size:]
	}
	return all
}

func (m *member) alone() target {
	return target{deployment: m.Deployment, group: m.Group, id: m.ID, members: []*member{m}}
}

// countLeftOut does not subtract, since a chosen deployment may have been deleted before all were listed.
func countLeftOut(all, chosen []*member) (leftOut int) {
	asked := map[*member]bool{}
	for _, m := range chosen {
		asked[m] = true
	}
	for _, m := range all {
		if !asked[m] {
			leftOut++
		}
	}
	return leftOut
}
