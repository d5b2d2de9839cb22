package sim

import (
	"regexp"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
)

// These hold a run to the rules for claims in docs/safety.md.

// checkHeldNames compares what our publish is about to send with the file on every VM, whether or not the run saw it.
//
// ASSUMPTION (no sign): a run that asks for no file knows of none, and a restore is known only by a file that is ahead.
func (r *run) checkHeldNames(next *zone) {
	w := r.world
	lastVersion, _ := w.primary.lastPublished()
	knowsOfRestore := slices.ContainsFunc(r.files, func(file givenFile) bool {
		return file.content != nil && file.content.version > lastVersion
	})
	if len(r.files) == 0 && !r.asksVMs {
		return
	}
	for _, name := range w.primary.activeAgents() {
		held := w.agents[name].file
		switch {
		case held == nil, held.version >= w.primary.nextBlob: // the VM will discard the publish
		case held.version > lastVersion && knowsOfRestore:
			r.checkFileKept(name, next, w.isRunning)
		default:
			r.checkFileKept(name, next, w.isInService)
		}
	}
}

// checkResend compares the blob that sync-dns will now send to a VM with its file, if the run answers for that file.
func (r *run) checkResend(name string, answersForFile bool) {
	w := r.world
	last := w.lastObject()
	held := w.agents[name].file
	if last != nil && held != nil && held.version < last.version && answersForFile {
		r.checkFileKept(name, last.zone, w.isInService)
	}
}

func (r *run) checkFileKept(name string, next *zone, counts func(instance int64) bool) {
	w := r.world
	holder := w.agents[name]
	for _, h := range holder.file.hosts {
		if holder.deleted || next.names(h.instance) || !counts(h.instance) {
			continue
		}
		w.saw("we take a name from a VM's file")
		if !r.options.AcceptRecordLoss {
			w.violate(LessPermitsNoMore, "%s takes the name of %s from the file of %s", r, uuidOf(h.instance), name)
		}
	}
}

// isInService reports whether the director has had a VM running for the instance since before the last look.
func (w *world) isInService(instance int64) bool {
	row := w.primary.instance(instance)
	if row == nil || !row.active {
		return false
	}
	vm := w.agents[row.agent]
	return !vm.deleted && vm.activeSince == nil
}

// checkClaims judges what a run that has ended says of the VMs that it asked.
func (r *run) checkClaims() {
	if r.look == nil || !r.look.shown {
		return
	}
	r.checkStatuses()
	r.checkHealthy()
	if r.vouchesForVMs() {
		r.checkAllWasSeen()
	}
}

// vouchesForVMs reports whether the run's exit code says that what it last saw is well.
func (r *run) vouchesForVMs() bool {
	onlyActed := r.command == repairing && (r.options.DryRun || r.agreed && r.verdict == nil)
	return r.document.ExitCode == 0 && !onlyActed
}

func (r *run) checkAllWasSeen() {
	w := r.world
	resolved := false
	for _, vm := range r.look.vms {
		resolved = resolved || vm.canBeSeen() && vm.resolvesName()
		// A deploy deletes VMs and waits for new ones, so an agent's silence is then no fault.
		isAway := r.look.metDeploy && (vm.silent || vm.deleted)
		if !vm.canBeSeen() && !isAway {
			w.violate(UnseenIsNotPassed, "%s exits 0, and did not see %s", r, vm.name)
		}
		if vm.canBeSeen() && vm.apiIsDown && vm.jobs == jobsRun && !r.listsAsSkipped("vm-resolver") {
			w.violate(UnseenIsNotPassed, "%s exits 0 with no word of what it could not compare on %s", r, vm.name)
		}
		if r.hidesBadFile(vm) {
			w.violate(OwnWritesHideNothing, "%s exits 0, and the resend to %s has not landed", r, vm.name)
		}
	}
	if r.asksName && !resolved {
		w.violate(UnseenIsNotPassed, "%s exits 0, and the name resolved on no VM", r)
	}
}

func (r *run) listsAsSkipped(check string) bool {
	return slices.ContainsFunc(r.document.Skipped, func(skip dnsblob.Skip) bool { return skip.Check == check })
}

// hidesBadFile reports a file that is bad by what its VM had acknowledged before a resend lowered that.
func (r *run) hidesBadFile(vm visit) bool {
	acked := r.world.primary.ack(vm.name)
	if acked == nil || acked.beforeResend == 0 || !vm.canBeSeen() || r.world.replica != nil {
		return false
	}
	return vm.file == nil || vm.file.version < acked.beforeResend
}

// isUnwell reports a fault that no deploy explains.
func (c condition) isUnwell(asksName bool) bool {
	return c.jobs == jobsRun && (c.resolverHangs || c.servesOldFiles || c.crashed || c.recursorIsDead || asksName && c.nameFails)
}

// checkStatuses holds the status that is printed for each VM to how it stood.
func (r *run) checkStatuses() {
	w := r.world
	for _, said := range r.document.VMs {
		at := slices.IndexFunc(r.look.vms, func(vm visit) bool { return nameOf(vm.instance) == said.Instance })
		if at < 0 {
			continue
		}
		vm := r.look.vms[at]
		w.saw("a VM is " + string(said.Status))
		isOK := said.Status == "ok"
		isBlamed := slices.Contains(said.Checks, "vm-resolver") || slices.Contains(said.Checks, "vm-lookup")
		isOnlyDeploying := vm.jobs != jobsRun && vm.duringDeploy && vm.condition == condition{jobs: vm.jobs}
		switch {
		case isOK && (!vm.canBeSeen() || vm.isUnwell(r.asksName) || vm.jobs == noJobs):
			w.violate(OneJudgement, "%s calls %s ok, and it was %+v", r, vm.name, vm.condition)
		case isOK && r.hidesBadFile(vm):
			w.violate(OwnWritesHideNothing, "%s calls %s ok, and the resend to it has not landed", r, vm.name)
		case isBlamed && isOnlyDeploying && w.replica == nil:
			w.violate(DeployIsNoFault, "%s finds fault with %s, which was only %+v", r, vm.name, vm.condition)
		}
	}
}

// saysHealthy finds the verdict, and not a count of the VMs that are.
var saysHealthy = regexp.MustCompile(`(?im)verdict: healthy|(director|dns) is healthy`)

func (r *run) checkHealthy() {
	sawFault := slices.ContainsFunc(r.look.vms, func(vm visit) bool { return vm.canBeSeen() && vm.isUnwell(r.asksName) })
	warns := slices.ContainsFunc(r.document.Findings, func(finding dnsblob.Finding) bool {
		return finding.Severity != dnsblob.Info
	})
	if (sawFault || warns) && saysHealthy.MatchString(r.printed) {
		r.world.violate(OneJudgement, "%s says healthy beside a fault:\n%s", r, r.printed)
	}
}

// checkVerdict judges a verdict that the run is about to give an entry of the journal.
func (r *run) checkVerdict(kept *shelved, verdict proof.Verdict) {
	if verdict != proof.Recovered || kept.Verdict == proof.Recovered {
		return
	}
	for _, asked := range kept.asked {
		r.checkQuestion(asked, "an entry of the journal")
	}
}

func (r *run) checkQuestion(asked question, what string) {
	if !r.includes(asked) {
		r.world.violate(ProofFitsQuestion, "%s asked %+v, and says recovered of %s, which asked %+v",
			r, r.question, what, asked)
	}
}

// checkLastLook holds a recovery under --vms to a fresh look, in which every VM was well.
func (r *run) checkLastLook(version int64) {
	w := r.world
	seen := r.look
	if seen == nil || seen.began < r.watch.began {
		w.violate(RecoveryWasSeen, "%s says recovered, and it did not look at the VMs again", r)
		return
	}
	w.saw("recovered, with the VMs asked")
	if r.outageSinceLook {
		w.violate(VerdictIsOfOneMoment, "%s says recovered, and since its last look sync-dns cannot send .latest", r)
	}
	behind := 0
	for _, vm := range seen.vms {
		if !vm.canBeSeen() || vm.jobs == jobsRun && (!vm.resolverAnswers() || vm.servesOldFiles || r.asksName && vm.nameFails) {
			w.violate(RecoveryWasSeen, "%s says recovered, and %s was unseen, or %+v", r, vm.name, vm.condition)
		}
		if vm.jobs == jobsRun && (vm.file == nil || vm.file.version < version) {
			behind++
		}
	}
	if behind > r.options.Verify.AllowLagging {
		w.violate(RecoveryWasSeen, "%s says recovered, with %d files behind", r, behind)
	}
	for _, file := range seen.files() {
		if r.isAltered(file, &w.primary.tables) && file.content.version == r.verdict.Facts.Version {
			w.violate(RecoveryWasSeen, "%s says recovered, and it saw other names on %s", r, file.agent)
		}
	}
}
