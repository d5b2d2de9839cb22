package dnsblob

import (
	"fmt"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// boshCommand returns a command for the instance's deployment, in backticks.
func (i *Instance) boshCommand(args ...string) string {
	return "`" + shellquote.Join(append([]string{"bosh", "-d", i.Deployment}, args...)...) + "`"
}

// slug is how bosh names an instance within its deployment.
func (i *Instance) slug() string { return i.Group + "/" + i.UUID }

// redeploy is the advice for records that only the director can work out.
func redeploy(instances []*Instance) string {
	return inEachDeployment(instances, func(i *Instance) string {
		return i.boshCommand("deploy", "MANIFEST") + ", which rewrites the records"
	})
}

// inEachDeployment spells the commands out for one deployment, and lists the others.
func inEachDeployment(instances []*Instance, commands func(*Instance) string) string {
	first := instances[0]
	var others []string
	for _, instance := range instances {
		if instance.Deployment != first.Deployment {
			others = append(others, instance.Deployment)
		}
	}
	advice := unignoreFirst(instances) + "Run " + commands(first) + "."
	if len(others) > 0 {
		advice += " Do the same for " + words.List(sortedUnique(others)) + "."
	}
	return advice
}

// unignoreFirst returns a sentence to put before the advice, or nothing.
func unignoreFirst(instances []*Instance) string {
	var ignored []*Instance
	for _, instance := range instances {
		if instance.Ignored {
			ignored = append(ignored, instance)
		}
	}
	if len(ignored) == 0 {
		return ""
	}
	others := ""
	if len(ignored) > 1 {
		others = ", and the same for " + words.List(namesOf(ignored[1:]))
	}
	return fmt.Sprintf("The director skips an ignored instance, so first run %s%s. ",
		ignored[0].boshCommand("unignore", ignored[0].slug()), others)
}

func namesOf(instances []*Instance) []string {
	names := make([]string, len(instances))
	for i, instance := range instances {
		names[i] = instance.Name()
	}
	return names
}
