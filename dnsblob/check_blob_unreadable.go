package dnsblob

import (
	"fmt"
	"slices"
	"strings"
)

var blobUnreadable = Check{
	ID: "blob-unreadable",
	Finds: "A latest blobstore object that is missing, fails its digest, or holds another version. " +
		"Needs the director VM, or an admin login to the API.",
	Severity: "critical",
	Remedy:   "`repair` publishes a new blob.",
	lacks:    lacksContent,
	find:     findUnreadableBlob,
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
	default:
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
	if zone := s.Content.Zone; zone != nil {
		if zone.Version == *newest.Version {
			return nil
		}
		problem = fmt.Sprintf("It holds version %d.", zone.Version)
	}
	return []Finding{{
		Severity: Critical,
		Rows:     []int64{newest.ID},
		Summary: fmt.Sprintf("Agents cannot use blob %s of %s. %s",
			newest.Object.BlobstoreID, newest.BlobRow, problem),
		Impact: "Every VM that lags, and every new one, fails to get its records each time sync-dns tries.",
		Next:   runRepair,
	}}
}
