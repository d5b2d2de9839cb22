// Package trace follows one name from the director's tables to a VM's resolver, and says where it is lost.
package trace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
)

// Run traces name through everything that can be seen from here.
func Run(ctx context.Context, name string, options Options) (Result, error) {
	if err := checkName(name); err != nil {
		return Result{}, err
	}
	if options.Where.VMs.Ask && !fleet.IsName(name) {
		return Result{}, fault.New(fault.Failed, "VMs can be asked only for a name of letters, digits, - and _.",
			"Write q-s0 for a leading *, or leave out --vms.")
	}
	seen, err := gather(ctx, options)
	if err != nil {
		return Result{}, err
	}
	t := newTracer(name, seen)
	result := t.judge(t.ask(ctx))
	if ctx.Err() != nil {
		return Result{}, fault.Interruption()
	}
	return result, nil
}

// checkName rejects what no resolver could be asked.
func checkName(name string) error {
	_, valid := dns.IsDomainName(name)
	if !valid || canonical(name) == "" || strings.ContainsAny(name, " /:@\\") {
		return fault.New(fault.Failed, "That is not a DNS name.",
			"Give the name alone, such as q-s0.web.default.shop.bosh, with no scheme or port.")
	}
	return nil
}

func canonical(name string) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimSpace(name), "."))
}

// tracer judges one name from what was seen. Only its method ask does I/O.
type tracer struct {
	sources
	name  string
	kind  Kind
	audit dnsblob.Report
	// truth is the earliest zone at hand, and expected is what it gives for the name.
	truth    view
	expected boshdns.Answer
	// given is what each later zone gives for it.
	given map[*dnsblob.Zone]boshdns.Answer
	// broken is set for an alias that gives no address.
	broken *boshdns.Problem
	// unrecorded is a running instance that the name would give, if it had a record.
	unrecorded string
	// setups is by instance, for the VMs that were seen.
	setups map[string]*setup
}

func newTracer(name string, seen sources) *tracer {
	t := &tracer{sources: seen, name: canonical(name), given: map[*dnsblob.Zone]boshdns.Answer{}}
	if audited := cmp.Or(seen.snapshot, seen.onlyVMs); audited != nil {
		t.audit = dnsblob.Audit(audited)
	}
	t.truth = newView(seen.earliestZone(), seen.jobs)
	if seen.look != nil {
		t.adoptJobsOfVMs()
	}
	t.expected = t.truth.resolve(t.name)
	t.given[t.truth.zone] = t.expected
	for _, zone := range seen.laterZones() {
		if _, known := t.given[zone]; !known {
			t.given[zone] = newView(zone, t.jobs).resolve(t.name)
		}
	}
	if t.expected.Alias != nil && len(t.expected.Addresses) == 0 {
		t.broken = t.truth.server.Explain(t.name)
		if loop := t.truth.server.Loop(); loop != nil && len(t.expected.Alias.Targets) == 0 {
			t.broken = loop
		}
	}
	t.unrecorded = t.findUnrecorded()
	t.kind = t.classify()
	return t
}

// judge puts the stages together with the replies to the queries that were sent.
func (t *tracer) judge(heard replies) Result {
	result := Result{Name: t.name, Kind: t.kind, AliasOf: []string{}, Suggestions: []string{}, VMs: t.audit.VMs}
	if t.expected.Alias != nil {
		result.AliasOf = t.expected.Alias.Targets
	}
	result.Stages = append(t.recordStages(), t.resolverStage(heard.resolver))
	// These are the cause when the resolver is at fault too, so they are blamed first.
	causes := slices.Concat(t.aliasStage(), t.upstreamStage(heard.upstream))
	onVMs := t.vmStages()
	suspects := slices.Concat(causes, result.Stages, onVMs)
	result.Stages = slices.Concat(result.Stages, causes, onVMs)
	resolves := heard.anyAddress() || slices.ContainsFunc(onVMs, func(s Stage) bool { return len(s.Addresses) > 0 })
	if len(t.expected.Addresses) == 0 && t.kind != HandlerName && !resolves && len(t.aliasStage()) == 0 {
		result.Suggestions = t.truth.nearMisses(t.name, t.jobs)
	}
	result.Warnings = t.warnings()
	if at := slices.IndexFunc(suspects, Stage.atFault); at >= 0 {
		t.concludeLost(&result, suspects[at])
	} else {
		t.concludeNotLost(&result, heard)
	}
	if !result.Failed && t.noVMWasSeen() {
		result.Failed = true
		result.Summary = "No VM could be asked, so it is not known whether the name resolves there."
		result.Next = advice.Found("Run `bosh-dns-repair check --vms` to see why.")
	}
	return result
}

func (t *tracer) concludeLost(result *Result, stage Stage) {
	result.Failed = true
	result.LostAt = stage.Stage
	result.Summary = "The first stage at fault is: " + string(stage.Stage) + "."
	result.Next = advice.Found(stage.next)
	if worst := t.criticalFinding(); worst != nil && worst.Check != stage.check &&
		!strings.Contains(result.Next.Text, worst.Next) {
		result.Next = advice.Found(result.Next.Text + alsoCritical(worst))
	}
	if stage.Stage != StageRecords && t.directorIsHealthy(result.Stages) {
		result.Summary += " The director's side is healthy."
	}
}

func alsoCritical(finding *dnsblob.Finding) string {
	return " There is also a critical finding, " + finding.Check + ". " + finding.Next
}

func (t *tracer) concludeNotLost(result *Result, heard replies) {
	switch {
	case t.kind == UnknownName && !heard.anyAddress():
		result.Summary = "This name cannot be judged from here. It may be a job's alias, or under a job's handler, " +
			"and only the VMs have those."
		result.Next = advice.Found(t.askTheVMs() + " Or pass that job's /var/vcap/jobs/JOB/dns/aliases.json with --aliases.")
		if worst := t.criticalFinding(); worst != nil {
			result.Failed = true
			result.Summary += " But the director has a critical finding, " + worst.Check +
				", which can break any alias."
			result.Next = advice.Found(worst.Next)
		}
	case len(t.setups) > 0:
		result.Summary = "The name is right on every VM that was seen."
		if len(t.setups) < len(t.look.VMs) {
			result.Next = advice.Found("Run `bosh-dns-repair check --vms` to see why the others were not.")
		}
	case t.kind == OutsideName || t.kind == HandlerName:
		result.Summary = t.whereItGoes() + " No stage that could be seen is at fault."
		result.Next = advice.Found(t.adviceOnOutsideName())
	case t.directorIsHealthy(result.Stages):
		result.Summary = "The director's side is healthy."
		result.Next = advice.Found("If the name still fails on a VM, " + onTheVM)
	default:
		result.Summary = "No stage that could be seen is at fault."
		result.Next = advice.Found("If the name still fails on a VM, " + onTheVM)
		if worst := t.criticalFinding(); worst != nil {
			result.Next = advice.Found(result.Next.Text + alsoCritical(worst))
		}
	}
}

func (t *tracer) warnings() (warnings []string) {
	for _, hidden := range t.truth.server.Overruled(t.name) {
		warnings = append(warnings, hidden.Why)
	}
	isCause := t.broken != nil && t.broken.Kind == boshdns.Loop
	if loop := t.truth.server.Loop(); loop != nil && !isCause {
		warnings = append(warnings, loop.Why)
	}
	return warnings
}

func (t *tracer) criticalFinding() *dnsblob.Finding {
	for _, finding := range t.audit.Findings {
		// vm-lookup is about this very name, and the stages have said it already.
		if finding.Severity == dnsblob.Critical && finding.Check != "vm-lookup" {
			return &finding
		}
	}
	return nil
}

// directorIsHealthy asks for more than that this name got through, which it may have done before the fault began.
func (t *tracer) directorIsHealthy(stages []Stage) bool {
	return !slices.ContainsFunc(stages[:3], func(stage Stage) bool { return stage.Status != OK }) &&
		!slices.ContainsFunc(t.audit.Findings, isCriticalOnDirector)
}

func isCriticalOnDirector(finding dnsblob.Finding) bool {
	isOnVMs := strings.HasPrefix(finding.Check, "vm-") ||
		finding.Check == "certificate-expiry" && len(finding.Instances) > 0
	return finding.Severity == dnsblob.Critical && !isOnVMs
}
