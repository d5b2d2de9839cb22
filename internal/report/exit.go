package report

import "github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"

// ExitCode is the one place that picks an exit code. Ours start at 10, since a Go panic exits 2.
func ExitCode(ending fault.Kind) int {
	switch ending {
	case fault.OK:
		return 0
	case fault.Problems:
		return 10
	case fault.Refused:
		return 11
	case fault.Busy:
		return 12
	case fault.CommitUnknown:
		return 13
	case fault.NotRecovered:
		return 14
	case fault.Interrupted:
		return 130
	case fault.Failed, fault.Usage:
	}
	return 1
}
