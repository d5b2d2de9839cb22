package sim

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
)

type command string

const (
	checking  command = "check"
	verifying command = "verify"
	repairing command = "repair"
	undoing   command = "undo"
)

type place string

const (
	onVM             place = "the VM"
	onVMWithLogin    place = "the VM, with a login"
	jumpbox          place = "a jumpbox"
	jumpboxWithAPI   place = "a jumpbox, with the API"
	jumpboxWithLogin place = "a jumpbox, with a login"
)

func (p place) isVM() bool { return p == onVM || p == onVMWithLogin }

// run is one command of one operator.
type run struct {
	world   *world
	actor   *actor
	number  int
	command command
	place   place
	options repair.Options
	question
	// planAsked is the question of the run that saved its plan.
	planAsked question
	// foreignAPI is the UUID of another director, whose API the operator has named by mistake.
	foreignAPI string
	undoID     string
	files      []givenFile
	// thinks is how long the operator takes to answer, and declines what they then say.
	thinks   time.Duration
	declines bool
	shelf    *shelf

	link
	truth

	// What it told the operator.
	document *report.Document
	outcome  repair.Outcome
	audit    dnsblob.Report
	verdict  *verify.Result
	printed  string // empty unless it was worded
}

func (r *run) String() string { return fmt.Sprintf("run %d (%s)", r.number, r.command) }

func (w *world) newRun(what command, where place) *run {
	r := &run{world: w, command: what, place: where, shelf: &w.jumpboxJournal, document: report.NewDocument()}
	if where.isVM() {
		r.shelf = &w.vmJournal
	}
	r.isCut = true
	return r
}

// perform runs the command in an actor of its own, which a kill can end, and then holds it to the invariants.
func (r *run) perform(operator *actor, interruptAfter time.Duration) {
	w := r.world
	w.runs = append(w.runs, r)
	r.number = len(w.runs)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	r.cancel = cancel
	r.actor = w.spawn(0, func(*actor) {
		defer r.survivePanic()
		w.logf("%s starts on %s with %s; the tables: %s", r, r.place, flagsOf{r}, &w.primary.tables)
		r.execute(ctx)
		if r.asksVMs || w.chance(20) { // it costs as much as the rest of a run
			r.print()
		}
		r.judge()
	})
	if interruptAfter > 0 {
		w.spawn(interruptAfter, func(*actor) {
			if r.actor.alive() {
				r.interrupt()
			}
		})
	}
	operator.join(r.actor)
}

func (r *run) survivePanic() {
	if cause := recover(); cause != nil {
		r.world.violate(NoPanic, "%s panicked: %v\n%s", r, cause, debug.Stack())
	}
}

func (r *run) parts() session.Parts {
	w := r.world
	parts := session.Parts{Store: newDatabase(r), Now: func() time.Time { return w.wallClock(w.clocks.jumpbox) }}
	if r.place.isVM() {
		settings := dnsblob.Settings{LocalDNS: new(true), IncludeIndex: new(false), Domain: domain}
		parts.Config = &session.Config{Name: "sim", Version: w.release.version, Settings: settings}
		parts.VM = machine{r}
		parts.OnDirector = true
		parts.Now = w.directorTime
	}
	if r.place != onVM && r.place != jumpbox {
		parts.API = api{r}
		parts.APIURL = "https://director.invalid"
		parts.APINamed = !r.place.isVM()
	}
	if r.asksVMs {
		parts.Fleet = session.Fleet{Ask: r.askVMs, Visit: r.visitVM, Entered: r.showVMs}
	}
	return parts
}

// execute does what package cli does once the flags are parsed.
func (r *run) execute(ctx context.Context) {
	doc := r.document
	s, err := session.New(ctx, r.parts())
	if err != nil {
		doc.Fail(err)
		return
	}
	doc.Meet(s.Director(), s.Notes...)
	switch r.command {
	case checking:
		r.check(ctx, s)
	case verifying:
		options := r.options.Verify
		options.Held = r.options.Held
		doc.ExpectWatch()
		r.beginWatch()
		r.verdict = new(verify.Run(ctx, s, options, func(progress verify.Progress) { report.WatchProgress(progress) }))
		r.audit = r.verdict.Audit
		doc.AddVerify(*r.verdict)
	case repairing, undoing:
		r.runJob(ctx, s)
	}
}

func (r *run) check(ctx context.Context, s *session.Session) {
	snapshot, err := s.Snapshot(ctx, r.options.Held)
	if err == nil {
		err = s.AskVMs(ctx, snapshot)
	}
	if err != nil {
		r.document.Fail(err)
		return
	}
	result := check.Judge(snapshot, check.Options{FailOn: dnsblob.Warning})
	r.checkFindings(result.Audit)
	r.audit = result.Audit
	r.document.AddCheck(snapshot, result)
}

func (r *run) runJob(ctx context.Context, s *session.Session) {
	job := &repair.Job{Session: s, Journal: book{r}, Operator: operator{r}, Options: r.options}
	if r.asksVMs {
		for _, instance := range r.scope {
			job.Instances = append(job.Instances, group+"/"+uuidOf(instance))
		}
	}
	r.document.ExpectPlan()
	if r.command == undoing {
		r.noteLastRepair()
		r.outcome = job.Undo(ctx, r.undoID)
	} else {
		r.outcome = job.Repair(ctx)
	}
	r.verdict = r.outcome.Verification
	r.audit = r.outcome.Audit
	r.document.AddOutcome(r.outcome, report.Setting{Journal: book{r}, Prune: r.options.Prune})
}

// print words the outcome for people, so that no ending lacks its words.
func (r *run) print() {
	var printed strings.Builder
	text := report.Text{Page: report.Page{Out: &printed}, Errors: report.Page{Out: &printed}}
	text.Finish(r.document)
	r.printed = printed.String()
}

// operator is repair.Operator.
type operator struct{ *run }

func (o operator) Preview(outcome repair.Outcome) {
	o.world.logf("%s plans %s", o.run, planOf{outcome})
	o.checkFindings(outcome.Audit)
	o.previewed = outcome.Plan.OnVMs
	o.document.AddProgress(outcome)
}

func (o operator) Confirm(ctx context.Context) error {
	if err := fault.Pause(ctx, o.thinks); err != nil {
		return err
	}
	o.comeTo(onConfirm)
	if o.declines {
		return fault.New(fault.Refused, "Declined.", "Run the command again.")
	}
	o.agreed = true
	return nil
}

func (o operator) Acted(outcome repair.Outcome) { o.document.AddProgress(outcome) }

func (o operator) Progress(progress repair.Progress) {
	if progress.Stage == repair.Verifying {
		o.beginWatch()
	}
	if progress.Stage != repair.Watching || o.world.chance(10) {
		report.RepairProgress(progress)
	}
}
