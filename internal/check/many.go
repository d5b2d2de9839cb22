package check

import (
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// FileResult is the audit of one of several snapshot files, or why there is none.
type FileResult struct {
	File string
	Result
	Failure error
}

// JudgeFiles audits each file in turn, so that only one snapshot is in memory. The worst comes first, and gives the
// ending. A director that could not be judged outranks any finding, since it may hide anything.
func JudgeFiles(paths []string, load func(string) (*dnsblob.Snapshot, error), options Options) (results []FileResult) {
	for _, path := range paths {
		snapshot, err := load(path)
		if err != nil {
			results = append(results, FileResult{File: path, Result: Result{Ending: fault.Failed}, Failure: err})
			continue
		}
		results = append(results, FileResult{File: path, Result: Judge(snapshot, options)})
	}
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
