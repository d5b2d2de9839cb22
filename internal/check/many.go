package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// Origin is what a snapshot file says about the run that wrote it, even if that run failed.
type Origin struct {
	// Target is the director as the operator named it. It is empty on the director VM itself.
	Target     string    `json:"target"`
	FinishedAt time.Time `json:"finished_at"`
}

// Loader reads a snapshot file.
type Loader func(path string) (*dnsblob.Snapshot, Origin, error)

// FileResult is the audit of one snapshot file, or why there is none.
type FileResult struct {
	File string
	Origin
	Result
	Failure error
	// Label tells this director from the others in metrics.
	Label string
	// Replaces are the other files of the same director, which do not count.
	Replaces []string
}

// JudgeFiles gives one result for each director. It audits the files in turn, so that only one snapshot is in memory.
// The worst comes first, and gives the ending. A director that could not be judged outranks any finding, since it may
// hide anything.
func JudgeFiles(paths []string, load Loader, options Options) (results []FileResult) {
	for _, path := range paths {
		snapshot, origin, err := load(path)
		result := FileResult{File: path, Origin: origin, Result: Result{Ending: fault.Failed}, Failure: err}
		if err == nil {
			result.Result = Judge(snapshot, options)
		}
		results = append(results, result)
	}
	results = oneForEachDirector(results)
	giveLabels(results)
	slices.SortStableFunc(results, func(a, b FileResult) int { return slices.Compare(b.badness(), a.badness()) })
	return results
}

func (r Result) badness() []int {
	failed := 0
	if r.Ending == fault.Failed {
		failed = 1
	}
	return []int{failed, r.Count(dnsblob.Critical), r.Count(dnsblob.Warning), r.Count(dnsblob.Info)}
}

func oneForEachDirector(all []FileResult) (kept []FileResult) {
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b FileResult) int { return a.FinishedAt.Compare(b.FinishedAt) })
	var identities []string
	for _, next := range all {
		at := slices.Index(identities, next.identity())
		switch {
		case at < 0:
			identities = append(identities, next.identity())
			kept = append(kept, next)
		case next.replaces(kept[at]):
			next.Replaces = append(kept[at].Replaces, kept[at].File)
			next.Target = cmp.Or(next.Target, kept[at].Target)
			kept[at] = next
		default:
			kept[at].Replaces = append(kept[at].Replaces, next.File)
		}
	}
	return kept
}

// identity is the director's UUID. A failed run knows only its target, which several directors can share when each is
// behind a jumpbox of its own. So it stands for itself, and no other snapshot can hide it.
func (f FileResult) identity() string { return cmp.Or(f.Director.UUID, f.File) }

// replaces lets no newer snapshot hide a fault that it did not look for.
func (f FileResult) replaces(older FileResult) bool {
	if slices.Compare(f.badness(), older.badness()) >= 0 {
		return true
	}
	wasNotLookedFor := func(finding dnsblob.Finding) bool {
		return finding.Severity.AtLeast(dnsblob.Warning) && Skipped(f.Audit.Skipped, finding.Check)
	}
	return f.FinishedAt.After(older.FinishedAt) && !slices.ContainsFunc(older.Counted, wasNotLookedFor)
}

// Name is the director as the operator knows it.
func (f FileResult) Name() string { return cmp.Or(f.Target, f.Director.Name, f.Director.UUID, f.File) }

func giveLabels(results []FileResult) {
	for i, result := range results {
		results[i].Label = result.Name()
		for j, other := range results {
			if i != j && other.Name() == result.Name() {
				results[i].Label = result.Name() + " (" + cmp.Or(result.Director.UUID, result.File) + ")"
			}
		}
	}
}
