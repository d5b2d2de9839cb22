package dnsblob

import (
	"fmt"
	"slices"
	"time"
)

// FailedUpload is a deployment's task that ended because it could not upload something to the blobstore.
type FailedUpload struct {
	TaskID  int64     `json:"task_id"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended"`
}

// originOf says when the first empty row among ids was left, and by which task. Such a row has no date of its own,
// but ids rise with time, so the dates of its neighbours enclose it. The text starts with a space, or is empty.
func (s *Snapshot) originOf(ids []int64) string {
	at := slices.IndexFunc(s.Blobs, func(row Blob) bool { return row.Empty() && slices.Contains(ids, row.ID) })
	if at < 0 {
		return ""
	}
	id := s.Blobs[at].ID
	var after, before time.Time
	for _, row := range s.Blobs {
		switch {
		case !row.Complete():
		case row.ID < id:
			after = row.PublishedAt()
		case before.IsZero():
			before = row.PublishedAt()
		}
	}
	subject := " It"
	if len(ids) > 1 {
		subject = fmt.Sprintf(" Row %d", id)
	}
	if task := s.taskThatFailedBetween(after, before); task != nil {
		return fmt.Sprintf("%s was probably left by task %d, which failed on an upload at %s; "+
			"`bosh task %[2]d` shows why.",
			subject, task.TaskID, toTheMinute(task.Ended))
	}
	switch {
	case after.IsZero() && before.IsZero():
		return ""
	case after.IsZero():
		return fmt.Sprintf("%s was left before %s.", subject, toTheMinute(before))
	case before.IsZero():
		return fmt.Sprintf("%s was left after %s.", subject, toTheMinute(after))
	case before.Sub(after) < time.Minute:
		return fmt.Sprintf("%s was left at about %s.", subject, toTheMinute(before))
	}
	return fmt.Sprintf("%s was left between %s and %s.", subject, toTheMinute(after), toTheMinute(before))
}

// taskThatFailedBetween returns the one task that fits, or nil. A zero time leaves that side open.
func (s *Snapshot) taskThatFailedBetween(after, before time.Time) *FailedUpload {
	var fits []FailedUpload
	for _, task := range s.FailedUploads {
		if !task.Ended.Before(after) && (before.IsZero() || !task.Started.After(before)) {
			fits = append(fits, task)
		}
	}
	if len(fits) != 1 {
		return nil
	}
	return &fits[0]
}
