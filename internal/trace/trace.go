// Package trace follows one name from the director's tables to a VM's resolver, and says where it is lost.
package trace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// StageName is a place that a name passes through.
type StageName string

// The stages, in order.
const (
	StageTables   StageName = "tables"
	StageBlob     StageName = "blob"
	StageAcks     StageName = "acknowledgements"
	StageRecords  StageName = "records"
	StageResolver StageName = "resolver"
)

// Status is what a stage shows.
type Status string

// A stage that could not be looked at is Skipped, never OK.
const (
	OK      Status = "ok"
	Fault   Status = "fault"
	Skipped Status = "skipped"
)

// Stage is one line of a trace.
type Stage struct {
	Stage     StageName `json:"stage"`
	Status    Status    `json:"status"`
	Detail    string    `json:"detail"`
	Addresses []string  `json:"addresses"`
	// Outcome is how the resolver answered, such as "timeout" or "nxdomain".
	Outcome string `json:"outcome,omitempty"`

	next string
}

// Result is a whole trace. LostAt is empty when no stage is at fault.
type Result struct {
	Name        string    `json:"name"`
	AliasOf     []string  `json:"alias_of"`
	Stages      []Stage   `json:"stages"`
	LostAt      StageName `json:"lost_at"`
	Suggestions []string  `json:"suggestions"`
	Summary     string    `json:"summary"`
	Next        string    `json:"next"`
	Warnings    []string  `json:"-"`
}

// Sources are what there is to look at. Snapshot and Tables are nil away from the director's database.
type Sources struct {
	Snapshot *dnsblob.Snapshot
	Tables   *dnsblob.Zone
	Held     []dnsblob.Held
	Aliases  []dnsblob.Alias
	Resolver string
	// OwnRecordsProblem is set on a deployed VM whose records.json is absent or damaged.
	OwnRecordsProblem string
}

type tracer struct {
	Sources
	name  string
	audit dnsblob.Report
	// truth is the earliest zone at hand, and expected is what it gives for the name.
	truth    names
	expected []string
	// queries are the name with its aliases followed.
	queries []string
}

// checkName rejects what no resolver could be asked.
func checkName(name string) error {
	if _, valid := dns.IsDomainName(name); !valid || canonical(name) == "" || strings.ContainsAny(name, " /:@\\") {
		return fault.New(fault.Failed, "That is not a DNS name.", "Give the name alone, such as q-s0.web.default.shop.bosh, with no scheme or port.")
	}
	return nil
}

func follow(ctx context.Context, name string, sources Sources) Result {
	t := &tracer{Sources: sources, name: canonical(name)}
	t.truth = names{t.earliestZone(), sources.Aliases}
	t.expected = t.truth.addresses(name)
	t.queries, _ = t.truth.expand(t.name)
	result := Result{Name: t.name, AliasOf: append([]string{}, t.truth.targets(t.name)...), Suggestions: []string{}}
	result.Stages = slices.Concat(t.directorStages(), t.recordsStages(), []Stage{t.resolverStage(ctx)})
	if len(t.expected) == 0 {
		result.Suggestions = t.truth.nearMisses(t.name)
	}
	if len(t.truth.targetsAmong(sources.Aliases, t.name, true)) > 0 && len(t.truth.targetsAmong(t.truth.zone.Aliases, t.name, true)) > 0 {
		result.Warnings = []string{"A job's alias hides the link alias of the same name."}
	}
	if at := slices.IndexFunc(result.Stages, func(stage Stage) bool { return stage.Status == Fault }); at >= 0 {
		result.LostAt, result.Next = result.Stages[at].Stage, result.Stages[at].next
		result.Summary = "The first stage at fault is: " + string(result.LostAt) + "."
		if findings := t.audit.Findings; len(findings) > 0 && findings[0].Severity == dnsblob.Critical && findings[0].Next != result.Next {
			result.Next += " There is also a critical finding, " + findings[0].Check + ". " + findings[0].Next
		}
		if result.LostAt == StageResolver && t.directorIsHealthy(result.Stages) {
			result.Summary += " The director's side is healthy."
		}
		return result
	}
	result.Summary, result.Next = "No stage that could be seen is at fault.", "If the name still fails on a VM, "+onTheVM
	if t.directorIsHealthy(result.Stages) {
		result.Summary = "The director's side is healthy."
	}
	return result
}

func (t *tracer) directorIsHealthy(stages []Stage) bool {
	return !slices.ContainsFunc(stages[:3], func(stage Stage) bool { return stage.Status != OK })
}

func (t *tracer) earliestZone() *dnsblob.Zone {
	if t.Tables != nil {
		zone := *t.Tables
		// Before v269 no table holds the aliases.
		if blob := t.Snapshot.Content.Zone; blob != nil && t.Snapshot.Director.Schema == dnsblob.SchemaV262 {
			zone.Aliases = blob.Aliases
		}
		return &zone
	}
	if len(t.Held) == 0 {
		return &dnsblob.Zone{}
	}
	return slices.MaxFunc(t.Held, func(a, b dnsblob.Held) int { return cmp.Compare(a.Version, b.Version) }).Zone
}

func found(stage StageName, subject string, addresses []string) Stage {
	return Stage{Stage: stage, Status: OK, Detail: subject + " " + words.List(addresses) + ".", Addresses: addresses}
}

func lost(stage StageName, detail, next string) Stage {
	return Stage{Stage: stage, Status: Fault, Detail: detail, Addresses: []string{}, next: next}
}

func skipped(stage StageName, why string) Stage {
	return Stage{Stage: stage, Status: Skipped, Detail: why, Addresses: []string{}}
}
