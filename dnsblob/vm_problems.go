package dnsblob

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmcheck"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// vmProblem is one thing that is wrong on one VM. VMs with equal problems share a finding.
type vmProblem struct {
	severity Severity
	what     string // continues "On 3 VMs, "
	impact   string
	advice   vmAdvice
}

// advice is a sentence, in which commandMark stands for the command that is made of one of the other fields.
type vmAdvice struct {
	text string
	onVM string // a command to run on the VM
	verb string // a bosh command that takes an instance, such as "recreate"
}

const commandMark = "\x00"

// anyDeployment in advice is filled in when all the VMs concerned are in one deployment.
const anyDeployment = "-d DEPLOYMENT"

func runOnVM(command string) vmAdvice {
	return vmAdvice{text: "Run " + commandMark + ".", onVM: command}
}

func boshVerb(verb, before, after string) vmAdvice {
	return vmAdvice{text: before + commandMark + after, verb: verb}
}

// lacksTables reports whether the snapshot is a look at VMs and nothing else.
func (s *Snapshot) lacksTables() bool { return s.VMs != nil && s.VMs.WithoutDatabase }

func lacksLook(s *Snapshot) string {
	if s.VMs == nil {
		return "The VMs were not asked. Pass --vms."
	}
	return ""
}

func lacksSeenVM(s *Snapshot) string {
	if s.VMs != nil && !slices.ContainsFunc(s.VMs.VMs, func(vm vmfacts.VM) bool { return vm.Unseen == nil }) {
		return "None of the VMs that were asked could be seen."
	}
	return lacksLook(s)
}

// midDeploy reports whether a running task may be why the VM has no bosh-dns that answers.
func (s *Snapshot) midDeploy(vm *vmfacts.VM) bool {
	deployment, _, _ := vmfacts.Split(vm.Instance)
	return vm.Unseen == nil && (vm.BoshDNS == nil || !vm.BoshDNS.Answers()) && s.deploying(deployment)
}

func vmsMidDeploy(s *Snapshot) string {
	var instances []string
	for i := range s.VMs.VMs {
		if s.midDeploy(&s.VMs.VMs[i]) {
			instances = append(instances, s.VMs.VMs[i].Instance)
		}
	}
	if len(instances) == 0 {
		return ""
	}
	return "bosh-dns is not up on " + words.List(instances) + ", while a task runs in that deployment."
}

// findOnVMs makes a finding of each distinct problem. If said is not nil, it adds what the first such VM said.
func (s *Snapshot) findOnVMs(problemsOf func(*vmfacts.VM) []vmProblem, said func(*vmfacts.VM) string) []Finding {
	var order []vmProblem
	having := map[vmProblem][]*vmfacts.VM{}
	for i := range s.VMs.VMs {
		vm := &s.VMs.VMs[i]
		for _, problem := range problemsOf(vm) {
			if having[problem] == nil {
				order = append(order, problem)
			}
			if !slices.Contains(having[problem], vm) {
				having[problem] = append(having[problem], vm)
			}
		}
	}
	findings := make([]Finding, len(order))
	for i, problem := range order {
		findings[i] = problem.finding(having[problem], s.VMs.Local)
		if said != nil {
			findings[i].Impact += said(having[problem][0])
		}
	}
	return findings
}

func (p vmProblem) finding(vms []*vmfacts.VM, local bool) Finding {
	place := words.Count(len(vms), "VM")
	commands := p.advice.commands(vms)
	if local {
		place = "this VM"
	}
	if local && p.advice.onVM != "" {
		commands = "`" + p.advice.onVM + "`"
	}
	finding := Finding{
		Severity: p.severity,
		Summary:  "On " + place + ", " + p.what + ".",
		Impact:   p.impact,
		Next:     strings.Replace(p.advice.text, commandMark, commands, 1),
	}
	var deployments []string
	for _, vm := range vms {
		deployment, _, _ := vmfacts.Split(vm.Instance)
		deployments = append(deployments, deployment)
		finding.Instances = append(finding.Instances, vm.Instance)
	}
	deployments = sortedUnique(deployments)
	if len(deployments) == 1 {
		finding.Next = strings.ReplaceAll(finding.Next, anyDeployment, shellquote.Join("-d", deployments[0]))
	}
	return finding
}

// commands names a whole instance group where all of it is concerned.
func (a vmAdvice) commands(vms []*vmfacts.VM) string {
	const most = 3
	concerned := map[[2]string]int{}
	for _, vm := range vms {
		deployment, group, _ := vmfacts.Split(vm.Instance)
		concerned[[2]string{deployment, group}]++
	}
	var commands []string
	for _, vm := range vms {
		deployment, group, id := vmfacts.Split(vm.Instance)
		slug := group + "/" + id
		if vm.GroupSize > 1 && concerned[[2]string{deployment, group}] == vm.GroupSize {
			slug = group
		}
		command := shellquote.Join("bosh", "-d", deployment, cmp.Or(a.verb, "ssh"), slug)
		if a.onVM != "" {
			command += " -c " + shellquote.Join(a.onVM)
		}
		commands = append(commands, "`"+command+"`")
	}
	commands = sortedUnique(commands)
	if len(commands) > most {
		return fmt.Sprintf("%s, and the same for the others", strings.Join(commands[:most], ", "))
	}
	return words.List(commands)
}

func (s *Snapshot) verdicts(findings []Finding) []vmcheck.Verdict {
	if s.VMs == nil {
		return nil
	}
	var faults []vmcheck.Blame
	for _, finding := range findings {
		if finding.Severity.AtLeast(Warning) && traitsOf(finding).IsAbout(trait.VM) {
			faults = append(faults, vmcheck.Blame{Check: finding.Check, Instances: finding.Instances})
		}
	}
	return vmcheck.Verdicts(s.VMs, faults)
}
