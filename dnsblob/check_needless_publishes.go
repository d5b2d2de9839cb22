package dnsblob

import (
	"fmt"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const manyPublishes = 10

var needlessPublishes = Check{
	ID: "needless-publishes",
	Finds: "Ten or more versions in a row within an hour that differ only in their number. " +
		"It uses the latest blob and the checksums of the others.",
	Severity: "warning",
	Remedy:   "Stop the script or the task that forces them.",
	Traits:   trait.Traits{About: trait.Upkeep},
	lacks: func(s *Snapshot) string {
		if n := s.publishedWithin(time.Hour); n >= manyPublishes && s.Content.State != ContentRead {
			return fmt.Sprintf("%d versions were published within an hour, and the latest blob was not read.", n)
		}
		return ""
	},
	find: findNeedlessPublishes,
}

func findNeedlessPublishes(s *Snapshot) []Finding {
	needless := min(s.Content.Repeats, s.publishedWithin(time.Hour))
	if needless < manyPublishes {
		return nil
	}
	return []Finding{Finding{
		Severity: Warning,
		Summary:  fmt.Sprintf("The last %d versions, all published within an hour, changed no record.", needless),
		Impact: "Each goes to " + words.Count(s.countReceivers(), "VM") + " and uses space in the blobstore. " +
			"On a large fleet, broadcasts can time out other agent calls.",
	}.advise(advice.Say("Stop any cron job or script that runs trigger-one-time-sync-dns, or this tool with --publish. " +
		"If there is none, ").Command("bosh tasks --recent --all").Say(" shows what else keeps running."))}
}

func (s *Snapshot) publishedWithin(window time.Duration) (count int) {
	for _, row := range s.Blobs {
		if row.Deliverable() && s.TakenAt.Sub(row.PublishedAt()) < window {
			count++
		}
	}
	return count
}
