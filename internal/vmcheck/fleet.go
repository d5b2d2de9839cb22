package vmcheck

import (
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

// Fleet is all that is known of the deployed VMs. It remembers what it has worked out, so it is for one goroutine.
type Fleet struct {
	look  *vmfacts.Look // nil without --vms
	files *Files
	// all are the VMs that were asked, and seen those of them that showed their state.
	all, seen   []*vm
	isDeploying func(deployment string) bool

	models models
	// Each of these compares the VMs with each other.
	groupHasBoshDNS map[string]bool
	faultyFiles     map[string]bool       // by instance; nil until a fix needs it
	peers           map[string]peer       // by address; nil until a check needs it
	elsewhere       map[string]*elsewhere // by name; nil until a lookup needs it
}

// vm is one VM's facts, in its fleet.
type vm struct {
	*vmfacts.VM
	fleet             *Fleet
	deployment, group string
	// file is nil unless its records.json was read.
	file *zone.Zone
	// deploying is set while a task may be changing its deployment.
	deploying bool
	// excused is why the state of its processes is not judged, if that is so.
	excused vmfacts.Cause
	// results has one for each of Lookups, once they have been judged.
	results []result
}

// NewFleet takes a nil look. deploying reports whether a running task may be changing a deployment's VMs.
func NewFleet(look *vmfacts.Look, files *Files, deploying func(deployment string) bool) *Fleet {
	f := &Fleet{look: look, files: files, isDeploying: deploying, models: newModels(), groupHasBoshDNS: map[string]bool{}}
	if look == nil {
		return f
	}
	f.isDeploying = func(deployment string) bool {
		return deploying(deployment) || slices.Contains(look.Deployed, deployment)
	}
	zones := files.byHolder()
	for i := range look.VMs {
		v := &vm{VM: &look.VMs[i], fleet: f, file: zones[look.VMs[i].Instance]}
		v.deployment, v.group, _ = vmfacts.Split(v.Instance)
		v.deploying = f.isDeploying(v.deployment)
		v.excused = excuse(v.VM, v.deploying)
		f.all = append(f.all, v)
		if v.Unseen == nil {
			f.seen = append(f.seen, v)
		}
		if v.BoshDNS != nil {
			f.groupHasBoshDNS[v.groupName()] = true
		}
	}
	return f
}

func (f *Fleet) hasFaultyFile(instance string) bool {
	if f.faultyFiles == nil {
		f.faultyFiles = map[string]bool{}
		for _, file := range f.files.faulty() {
			f.faultyFiles[file.holder] = true
		}
	}
	return f.faultyFiles[instance]
}

func (v *vm) groupName() string { return v.deployment + "/" + v.group }

// excuse returns the reason to skip a VM, or nothing.
func excuse(facts *vmfacts.VM, deploying bool) vmfacts.Cause {
	switch {
	case facts.Unseen != nil && facts.Unseen.Cause == vmfacts.Windows:
		return vmfacts.Windows
	case deploying && isMidDeploy(facts):
		return Deploying
	case facts.NoJobs:
		return NoJobs
	}
	return ""
}

// A deploy deletes VMs, waits for new ones to boot, and swaps the folders of their jobs.
var unseenMidDeploy = []vmfacts.Cause{vmfacts.Deleted, vmfacts.SilentAgent, vmfacts.BadConfig}

// isMidDeploy reports whether the VM is in a state that every deploy passes through. A bosh-dns that is hung among
// processes which all run is not one, nor is a crash loop.
func isMidDeploy(facts *vmfacts.VM) bool {
	switch {
	case facts.Unseen != nil:
		return slices.Contains(unseenMidDeploy, facts.Unseen.Cause)
	case facts.BoshDNS == nil:
		return true
	}
	monit := facts.BoshDNS.Monit
	return monit.RecentTries <= 1 && (monit.Unsettled || monit.Server != vmfacts.Running)
}

// namesOf lists the VMs that match.
func namesOf(vms []*vm, matches func(*vm) bool) (instances []string) {
	for _, v := range vms {
		if matches(v) {
			instances = append(instances, v.Instance)
		}
	}
	return instances
}

// notJudged says which VMs were skipped, for the checks that judge their processes and lookups.
func notJudged(f *Fleet) (sentences []string) {
	for _, skip := range []struct {
		cause vmfacts.Cause
		why   string
	}{{Deploying, "a deploy was running there"}, {NoJobs, "no job is installed there"}} {
		if skipped := namesOf(f.all, func(v *vm) bool { return v.excused == skip.cause }); len(skipped) > 0 {
			sentences = append(sentences, "Not checked on "+words.List(skipped)+": "+skip.why+".")
		}
	}
	return sentences
}

// unasked words each hop that could not be asked, once for all the VMs where that was so.
func (f *Fleet) unasked(lookupsOf func(*vm) []vmfacts.Lookup) (sentences []string) {
	type gap struct {
		hop vmfacts.Hop
		why string
	}
	var order []gap
	where := map[gap][]string{}
	for _, v := range f.seen {
		for _, lookup := range lookupsOf(v) {
			for _, probe := range lookup.Path {
				missed := gap{probe.Hop, probe.NotAsked}
				if probe.NotAsked == "" || v.excused != "" {
					continue
				}
				if where[missed] == nil {
					order = append(order, missed)
				}
				where[missed] = append(where[missed], v.Instance)
			}
		}
	}
	for _, missed := range order {
		sentences = append(sentences, fmt.Sprintf("The hop %s was not tested on %s: %s.",
			missed.hop, words.List(slices.Compact(where[missed])), missed.why))
	}
	return append(sentences, containersNotAsked(f)...)
}
