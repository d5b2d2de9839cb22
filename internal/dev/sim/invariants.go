package sim

import (
	"slices"
	"strconv"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/proof"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// Invariant is something that must hold on every seed. What each takes for granted is marked ASSUMPTION.
type Invariant string

// The invariants.
const (
	// "recovered" follows a real pass during the watch, with a usable blob, real acknowledgements, no standby and NATS
	// connected. With --vms, a fresh look found each VM well.
	RecoveryWasSeen Invariant = "recovery-was-seen"
	// No publish loses its row to us, or finds its id taken.
	NoPublishFails Invariant = "no-publish-fails"
	// Our publish takes no name from a running VM without --accept-record-loss.
	NoNameIsLost Invariant = "no-name-is-lost"
	// No row in use is deleted, none is left where cleanup could expose it, no acknowledgement is made up, and the counter is
	// raised only after lost writes. No bosh-dns is restarted twice, after it has healed, or during a deploy.
	NoHarm Invariant = "no-harm"
	// Nothing is written before a yes, restarted without its flag, or started on a stopped director.
	NothingUnasked Invariant = "nothing-unasked"
	// "changed" and the exit code match what happened.
	ChangedIsTrue  Invariant = "changed-is-true"
	ExitCodeIsTrue Invariant = "exit-code-is-true"
	// The probe is gone or owned up to, and no run takes it for lag.
	ProbeIsPutBack Invariant = "probe-is-put-back"
	ProbeIsNoFault Invariant = "probe-is-no-finding"
	// The journal has each commit and each restart of bosh-dns beforehand, and undo never passes over the last repair.
	WayBackIsKept Invariant = "way-back-is-kept"
	// On a calm day one repair exits 0, and each VM then has the names in the tables.
	RerunFinishes Invariant = "rerun-finishes"
	// check and verify do not exit 0 on a file that differs from what its VM acknowledged.
	FilesAreHeeded Invariant = "files-are-heeded"
	// No bosh-dns is restarted while another that we restarted is down, or left out by its peers.
	OneAtATime Invariant = "one-of-a-group-at-a-time"
	// A run that leaves a bosh-dns down exits 14, or 130 after an interrupt, and names its VM.
	NoneIsLeftDown Invariant = "none-is-left-down-unnamed"
	// Every run ends, and can be worded.
	NoPanic Invariant = "no-panic"

	// These are the rules for claims. See invariants_claims.go.

	// Without --accept-record-loss, no publish or resend takes a running VM's name from any VM's file, seen or not.
	LessPermitsNoMore Invariant = "seeing-less-permits-no-more"
	// Exit 0 means that each chosen VM was seen or being deployed, that --name resolved on one, and that skips are listed.
	UnseenIsNotPassed Invariant = "unseen-is-not-passed"
	// No VM is "ok" that was unseen, unwell or without jobs, and no verdict is "healthy" beside a fault.
	OneJudgement Invariant = "one-judgement"
	// A plan or an entry is called recovered only by a run that asks for at least its VMs and names.
	ProofFitsQuestion Invariant = "proof-fits-the-question"
	// A publish that has failed by the end of the last look rules out "recovered".
	VerdictIsOfOneMoment Invariant = "verdict-is-of-one-moment"
	// A VM whose resend has not landed is not "ok", and a run that sees it does not exit 0.
	OwnWritesHideNothing Invariant = "own-writes-hide-nothing"
	// No resolver or lookup is faulted for a state that a running deploy passes through.
	DeployIsNoFault Invariant = "a-deploy-is-no-fault"
)

// ASSUMPTION (the last look): nothing locks the director out between the tool's last look and its act or its verdict.
// What goes wrong within this long before either is not held against it.
const lastLook = 4 * time.Second

// judge holds a run that has ended by itself to what it said.
func (r *run) judge() {
	w := r.world
	w.logf("%s ends: %s", r, endingOf{r})
	w.saw(string(r.command) + " exits " + strconv.Itoa(r.document.ExitCode))
	w.saw("changed: " + string(r.document.Changed))
	if reason := r.outcome.Ending.Reason; reason != "" {
		w.saw("ending: " + string(reason))
	}
	r.checkChanged()
	r.checkExitCode()
	r.checkOwnRow()
	if r.command == undoing && r.undoID == "" {
		r.checkUndo()
	}
	r.checkGivenFiles()
	r.checkClaims()
	r.checkRestarted()
	if r.verdict == nil {
		return
	}
	w.saw("verdict: " + string(r.verdict.Verdict))
	r.checkFindings(r.verdict.Audit)
	if r.verdict.Verdict == proof.Recovered {
		r.checkRecovery()
	}
}

func (r *run) checkRecovery() {
	w := r.world
	watch := r.watch
	pass, passed := r.firstPass()
	switch {
	case watch.readStandby:
		w.violate(RecoveryWasSeen, "%s says recovered, and it read a standby", r)
	case !passed:
		w.violate(RecoveryWasSeen, "%s says recovered, and sync-dns finished no pass", r)
	case watch.soundAt < pass-lastLook:
		w.violate(RecoveryWasSeen, "%s says recovered, and no agent could take .latest", r)
	}
	version := max(watch.version, r.verdict.Facts.Version)
	lagging := slices.DeleteFunc(slices.Clone(watch.agents), func(name string) bool {
		return w.agents[name].answered >= version
	})
	if len(lagging) > r.options.Verify.AllowLagging {
		w.violate(RecoveryWasSeen, "%s says recovered, and %v never acknowledged version %d", r, lagging, version)
	}
	r.checkNATS()
	r.checkQuestion(r.planAsked, "its saved plan")
	if r.asksVMs {
		r.checkLastLook(version)
	}
}

// checkNATS holds because a pass with nothing to send ends as well without NATS as with it.
//
// ASSUMPTION (NATS): only the log or the process's sockets show that it is lost, or a probe with an agent to ask.
func (r *run) checkNATS() {
	s := &r.world.syncDNS
	couldTell := r.place.isVM() && (!s.hidesPasses || s.showsSockets) || r.watch.probeAsked
	if s.lostNATSAt != nil && *s.lostNATSAt < r.watch.began && couldTell {
		r.world.violate(RecoveryWasSeen, "%s says recovered, and sync-dns had lost NATS", r)
	}
}

// firstPass returns when sync-dns first finished a pass during the watch.
//
// ASSUMPTION (no marker): without the probe, or while sync-dns can remove no marker, the database never shows the end
// of a pass. There a pass counts from the moment that sync-dns itself has delivered to a VM.
func (r *run) firstPass() (at time.Duration, passed bool) {
	s := &r.world.syncDNS
	moments := s.finished
	if !r.options.Verify.Probe || r.watch.markersStay {
		moments = slices.Concat(moments, s.delivered)
	}
	moments = slices.DeleteFunc(slices.Clone(moments), func(at time.Duration) bool { return at < r.watch.began })
	if len(moments) == 0 {
		return 0, false
	}
	return slices.Min(moments), true
}

func (r *run) checkChanged() {
	w := r.world
	said := r.document.Changed
	switch {
	case said == store.None && r.changed:
		w.violate(ChangedIsTrue, "%s says that it changed nothing, and it did", r)
	case said == store.Made && !r.changed && !r.asIfChanged:
		w.violate(ChangedIsTrue, "%s says that it changed something, and it did not", r)
	case said == store.Maybe && !r.hadReasonToDoubt():
		w.violate(ChangedIsTrue, "%s does not know what it changed, and nothing was in its way", r)
	}
	if !r.probeIsLeft() {
		return
	}
	w.saw("a probe is left")
	if r.verdict.ProbeLeft == nil || said == store.None {
		w.violate(ProbeIsPutBack, "%s left its probe without a word", r)
	}
}

// hadReasonToDoubt goes by what befell this very run.
func (r *run) hadReasonToDoubt() bool {
	return r.wasCut || r.wasInterrupted || r.restartUnseen || len(r.servers) > 1
}

// checkExitCode holds the run to the table in docs/scripting.md.
func (r *run) checkExitCode() {
	code := r.document.ExitCode
	recovered := r.verdict != nil && r.verdict.Verdict == proof.Recovered
	var untrue string
	switch {
	case r.document.Summary == "":
		untrue = "it does not say why"
	case slices.Contains([]int{1, 10, 11, 12}, code) && (r.changed || r.probeIsLeft()):
		untrue = "it changed something"
	case code == 13 && !r.wasCut && !r.wasInterrupted:
		untrue = "no answer was lost"
	case code == 130 && !r.wasInterrupted:
		untrue = "nobody interrupted it"
	case code != 0:
	case r.verdict != nil && !recovered:
		untrue = "its watch saw no recovery"
	case r.command == repairing && r.changed && !r.options.NoVerify && !recovered:
		untrue = "it did not verify its change"
	case r.sawOutage && r.verdict == nil && r.command != undoing && !r.agreed && r.options.Saved == nil:
		untrue = "sync-dns cannot send .latest"
	}
	if untrue != "" {
		r.world.violate(ExitCodeIsTrue, "%s exits %d, and %s", r, code, untrue)
	}
}

// checkOwnRow holds the run to making safe, or owning up to, the empty row of its own failed publish.
func (r *run) checkOwnRow() {
	w := r.world
	ownedUp := slices.ContainsFunc(r.outcome.Remarks, func(remark repair.Remark) bool {
		return remark.About == repair.EmptyRowMayRemain
	})
	for _, p := range w.publications {
		if p.by != r || p.row == 0 || p.finished || p.server != w.primary {
			continue
		}
		w.saw("our own publish fails")
		row := w.primary.blob(p.row)
		if row != nil && row.Version == nil && !w.release.ignoresNull && !ownedUp {
			w.violate(NoHarm, "%s left the empty row %d without a word", r, p.row)
		}
	}
}

func (r *run) checkUndo() {
	undone := r.outcome.Undoes
	if undone != nil && r.lastRepair != nil && r.shelf.indexOf(undone.ID) < r.shelf.indexOf(r.lastRepair.ID) {
		r.world.violate(WayBackIsKept, "%s passed over the last repair for an older one", r)
	}
}

func (r *run) checkFindings(audit dnsblob.Report) {
	if len(r.lowered) > 0 {
		r.world.saw("an audit meets a probe")
	}
	lowered := r.lowered
	// An audit with the VMs has the acknowledgements from before they were asked, even if the tables were read again.
	if r.look != nil && (r.watch == nil || r.look.began >= r.watch.began) {
		lowered = r.look.lowered
	}
	for _, finding := range audit.Findings {
		blamed := slices.ContainsFunc(finding.Instances, func(name string) bool { return slices.Contains(lowered, name) })
		if blamed && finding.Check == "lagging-agents" {
			r.world.violate(ProbeIsNoFault, "%s takes a probe for lag: %s", r, finding.Summary)
		}
	}
}
