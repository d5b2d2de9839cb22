package report

import (
	"fmt"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/check"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/watch"
)

// WordEvent is one line of the log of watch.
func WordEvent(event watch.Event) string {
	failing := func(doing, again string) string {
		if event.Over {
			return again
		}
		return "Cannot " + doing + ": " + strings.TrimSuffix(event.Failure.Error(), ".") + "."
	}
	switch event.About {
	case watch.Finding:
		finding := event.Finding
		what := fmt.Sprintf("%s %s (%s)", finding.Severity, finding.Check, finding.Cause)
		if event.Over {
			return "Gone: " + what + "."
		}
		return "New: " + what + ". " + finding.Summary + " " + check.Next(finding).Text
	case watch.Checking:
		return failing("check the director", "The director can be checked again.")
	case watch.Saving:
		return failing("save a snapshot", "Snapshots are saved again.")
	case watch.Repairing:
		if event.Result.JournalID != "" {
			return wordRowRepair(event)
		}
		return failing("repair", "Repairs work again.")
	case watch.Pausing:
		if event.Over {
			return "The pause is over."
		}
		return "Paused for a backup or a restore. If bbr was killed, remove /var/vcap/sys/run/bosh-dns-repair/paused."
	}
	return unworded
}

// wordRowRepair claims no recovery. The next round says which findings are gone.
func wordRowRepair(event watch.Event) string {
	outcome := "Changed broken rows"
	if store.Effect(event.Result.Changed) != store.Made {
		outcome = "Tried to change broken rows"
	}
	return fmt.Sprintf("%s: see `bosh-dns-repair show %s`. No further repair for %s.", outcome, event.Result.JournalID, event.Wait)
}
