package trace

import (
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// Path is the way of the name on some VMs that fared alike, from the program to the source.
type Path struct {
	Instances []string
	Here      bool
	Status    Status
	Steps     []Step
}

// Step is one hop, with the queries of all those VMs added up.
type Step struct {
	vmfacts.Probe
	AtFault bool
}

// paths splits each group of VMs by what their hops did.
func (t *tracer) paths(groups []Stage) (paths []Path) {
	byName := map[string]*vm{}
	for i, v := range t.vms {
		byName[v.Instance] = &t.vms[i]
	}
	for _, group := range groups {
		positions := map[string]int{}
		for _, instance := range group.Instances {
			steps := byName[instance].steps()
			if len(steps) == 0 {
				continue
			}
			shape := shapeOf(steps)
			if at, known := positions[shape]; known {
				paths[at].add(instance, steps)
				continue
			}
			positions[shape] = len(paths)
			paths = append(paths, Path{Instances: []string{instance}, Here: t.isHere(), Status: group.Status, Steps: steps})
		}
	}
	return paths
}

func (v vm) steps() (steps []Step) {
	for _, probe := range v.lookup.Path {
		probe.Failures = slices.Clone(probe.Failures)
		steps = append(steps, Step{Probe: probe, AtFault: v.blames(probe)})
	}
	if v.fault != nil && len(steps) > 0 && !slices.ContainsFunc(steps, func(step Step) bool { return step.AtFault }) {
		missing := vmfacts.Probe{Hop: vmfacts.Hop(v.fault.Hop), NotAsked: "it is missing from this path"}
		steps = append(steps, Step{Probe: missing, AtFault: true})
	}
	return steps
}

func (v vm) blames(probe vmfacts.Probe) bool {
	if v.fault == nil || string(probe.Hop) != v.fault.Hop {
		return false
	}
	return len(v.Suspects) == 0 || slices.ContainsFunc(v.Suspects, func(suspect vmfacts.Probe) bool {
		return suspect.Server == probe.Server && suspect.Container == probe.Container
	})
}

// shapeOf leaves out the counts, and the address of bosh-dns, which may be each VM's own.
func shapeOf(steps []Step) (shape string) {
	for _, step := range steps {
		shape += fmt.Sprintln(step.Hop, step.Container, step.NotAsked, step.AtFault, step.Answered == 0, step.Slow > 0)
		if step.Hop != vmfacts.HopBoshDNS {
			shape += step.Server
		}
		for _, failure := range step.Failures {
			shape += " " + string(failure.Status)
		}
	}
	return shape
}

// add takes steps of the same shape.
func (p *Path) add(instance string, steps []Step) {
	p.Instances = append(p.Instances, instance)
	for i, step := range steps {
		sum := &p.Steps[i]
		sum.Asked += step.Asked
		sum.Answered += step.Answered
		sum.Slow += step.Slow
		for j, failure := range step.Failures {
			sum.Failures[j].Count += failure.Count
		}
		if sum.Server != step.Server {
			sum.Server = ""
		}
		if !slices.Equal(sum.Addresses, step.Addresses) {
			sum.Addresses = slices.Compact(slices.Sorted(slices.Values(slices.Concat(sum.Addresses, step.Addresses))))
		}
	}
}

// owners goes by the earliest zone alone, since an old file may give an address to an instance that has lost it.
func (t *tracer) owners(paths []Path) map[string]string {
	given := map[string]bool{}
	for _, path := range paths {
		for _, step := range path.Steps {
			for _, address := range step.Addresses {
				given[address] = true
			}
		}
	}
	if len(given) == 0 {
		return nil
	}
	owners := map[string]string{}
	for _, entry := range t.zone.Entries {
		if address := boshdns.Address(entry.IP); given[address] {
			owners[address] = entry.Deployment + "/" + entry.Group + "/" + entry.UUID
		}
	}
	return owners
}
