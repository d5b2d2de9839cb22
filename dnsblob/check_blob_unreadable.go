package dnsblob

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trait"
)

var blobUnreadable = Check{
	ID: "blob-unreadable",
	Finds: "A latest blobstore object that is missing, has a wrong checksum, or has another version. " +
		"Needs the director VM, or an admin login to the API.",
	Severity: "critical",
	Remedy:   "`repair` publishes a new blob.",
	Traits: trait.Traits{
		About: trait.LatestBlob,
		Causes: []trait.Cause{
			{ID: "missing", Meaning: "The blobstore does not have the object"},
			{ID: "corrupt", Meaning: "Its checksum is wrong, or it is not a DNS blob"},
			{ID: "other-version", Meaning: "It has another version than its row"},
		},
	},
	lacks: lacksContent,
	find:  findUnreadableBlob,
}

func lacksContent(s *Snapshot) string {
	// Cleanup deletes the object before the row.
	cleaning := slices.ContainsFunc(s.LiveTasks, func(task Task) bool {
		return task.Type == "scheduled_dns_blobs_cleanup" || task.Type == "delete_artifacts"
	})
	switch s.Content.State {
	case ContentRead, ContentCorrupt:
	case ContentMissing:
		if cleaning {
			return "A cleanup is running and may be deleting the blob."
		}
	case ContentUnread, "":
		return strings.TrimSpace("The latest blob was not read. " + s.Content.Detail)
	}
	if s.Newest() == nil {
		return "Nothing has been published."
	}
	return ""
}

func findUnreadableBlob(s *Snapshot) []Finding {
	newest := s.Newest()
	problem := s.Content.Detail
	cause := string(s.Content.State)
	if blob := s.Content.Zone; blob != nil {
		if blob.Version == *newest.Version {
			return nil
		}
		cause = "other-version"
		problem = fmt.Sprintf("It contains version %d.", blob.Version)
	}
	return []Finding{Finding{
		Severity: Critical,
		Cause:    cause,
		Rows:     []int64{newest.ID},
		Summary: fmt.Sprintf("Agents cannot use blob %s of %s. %s",
			newest.Object.BlobstoreID, newest.BlobRow, problem),
		Impact: "New VMs, and VMs with an old version, cannot get their records.",
	}.advise(runRepair)}
}
