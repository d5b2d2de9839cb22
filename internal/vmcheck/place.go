package vmcheck

import (
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
)

// More commands than this for one deployment become one loop.
const mostCommands = 3

// place is the VMs that a piece of advice is for. It spells the commands that reach them.
type place struct {
	vms []*vm
	// isHere is set when the one VM is the machine that the operator is on.
	isHere bool
}

// run returns what runs a shell command on each VM.
func (p place) run(command string) []string {
	if p.isHere {
		return []string{command}
	}
	return p.bosh("ssh", "-c", command)
}

// bosh returns the bosh commands with that verb, and those arguments after the instance.
func (p place) bosh(verb string, args ...string) (commands []string) {
	targets := p.targets()
	for _, deployment := range slices.Sorted(maps.Keys(targets)) {
		slugs := targets[deployment]
		if len(slugs) > mostCommands {
			each := strings.TrimSpace(advice.Bosh(deployment, verb) + ` "$vm" ` + shellquote.Join(args...))
			commands = append(commands, "for vm in "+shellquote.Join(slugs...)+"; do "+each+"; done")
			continue
		}
		for _, slug := range slugs {
			commands = append(commands, advice.Bosh(deployment, append([]string{verb, slug}, args...)...))
		}
	}
	return commands
}

// inDeployments returns that bosh command for each deployment.
func (p place) inDeployments(args ...string) (commands []string) {
	for _, deployment := range slices.Sorted(maps.Keys(p.targets())) {
		commands = append(commands, advice.Bosh(deployment, args...))
	}
	return commands
}

// targets lists each deployment's instances as bosh names them, with a whole group as one.
func (p place) targets() map[string][]string {
	concerned := map[string]int{}
	for _, v := range p.vms {
		concerned[v.groupName()]++
	}
	targets := map[string][]string{}
	for _, v := range p.vms {
		slug := strings.TrimPrefix(v.Instance, v.deployment+"/")
		if v.GroupSize > 1 && concerned[v.groupName()] == v.GroupSize {
			slug = v.group
		}
		targets[v.deployment] = append(targets[v.deployment], slug)
	}
	for deployment, slugs := range targets {
		targets[deployment] = sortedUnique(slugs)
	}
	return targets
}
