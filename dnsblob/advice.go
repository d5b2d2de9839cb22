package dnsblob

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
)

// redeploy is the advice for records that only the director can work out.
func redeploy(instances []*Instance) advice.Advice {
	deploy := advice.Say("Run ").Command(inEachDeployment(instances, "deploy", "MANIFEST")...)
	return unignoreFirst(instances).Then(deploy.Say(", which rewrites the records."))
}

// inEachDeployment returns that bosh command for each deployment of the instances.
func inEachDeployment(instances []*Instance, args ...string) (commands []string) {
	for _, instance := range instances {
		commands = append(commands, advice.Bosh(instance.Deployment, args...))
	}
	return sortedUnique(commands)
}

// onEach returns the bosh command with that verb for each instance.
func onEach(instances []*Instance, verb string) (commands []string) {
	for _, instance := range instances {
		commands = append(commands, advice.Bosh(instance.Deployment, verb, instance.Group+"/"+instance.UUID))
	}
	return commands
}

// unignoreFirst returns a sentence to put before the advice, or nothing.
func unignoreFirst(instances []*Instance) advice.Advice {
	ignored := slices.DeleteFunc(slices.Clone(instances), func(instance *Instance) bool { return !instance.Ignored })
	if len(ignored) == 0 {
		return advice.Advice{}
	}
	return advice.Say("The director skips an ignored instance, so first run ").Command(onEach(ignored, "unignore")...).Say(".")
}

func namesOf(instances []*Instance) []string {
	names := make([]string, len(instances))
	for i, instance := range instances {
		names[i] = instance.Name()
	}
	return names
}
