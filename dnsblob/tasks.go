package dnsblob

import "slices"

// Task is a row of tasks.
type Task struct {
	ID         int64  `json:"id" db:"id"`
	Type       string `json:"type" db:"type"`
	Deployment string `json:"deployment" db:"deployment"`
}

// Busy reports whether something that publishes is running.
func (s *Snapshot) Busy() bool { return len(s.LiveTasks) > 0 || s.OneTimeSync }

func (s *Snapshot) deploying(deployment string) bool {
	return slices.ContainsFunc(s.LiveTasks, func(task Task) bool { return task.Deployment == deployment })
}
