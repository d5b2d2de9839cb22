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

// FailedTask returns the id of the task that the null-version finding names as the cause of an empty row, or 0.
func (s *Snapshot) FailedTask() int64 {
	at := slices.IndexFunc(s.Blobs, func(row Blob) bool { return row.Empty() })
	if at < 0 {
		return 0
	}
	if task := s.taskThatFailedBetween(s.datesAround(s.Blobs[at].ID)); task != nil {
		return task.TaskID
	}
	return 0
}

// datesAround encloses a row that has no date of its own, since ids rise with time. A side with no date is zero.
func (s *Snapshot) datesAround(id int64) (after, before time.Time) {
	for _, row := range s.Blobs {
		switch {
		case !row.Complete():
		case row.ID < id:
			after = row.PublishedAt()
		case before.IsZero():
			before = row.PublishedAt()
		}
	}
	return after, before
}

// originOf says when the first empty row among ids was left, and by which task. The text starts with a space, or is empty.
func (s *Snapshot) originOf(ids []int64) string {
	at := slices.IndexFunc(s.Blobs, func(row Blob) bool { return row.Empty() && slices.Contains(ids, row.ID) })
	if at < 0 {
		return ""
	}
	id := s.Blobs[at].ID
	after, before := s.datesAround(id)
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
