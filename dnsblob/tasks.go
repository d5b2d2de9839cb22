package dnsblob

import "slices"

// Task is a row of tasks.
type Task struct {
	ID         int64  `json:"id" db:"id"`
	Type       string `json:"type" db:"type"`
	Deployment string `json:"deployment" db:"deployment"`
}

// bystanders are the types of task that neither publish nor touch a record or a running VM.
var bystanders = []string{
	"vms", "ssh", "fetch_logs", "cck_scan", "bosh_backup", "scheduled_backup",
	"update_release", "delete_release", "update_stemcell", "delete_stemcell", "delete_artifacts",
	"create_snapshot", "delete_snapshot", "snapshot_deployment", "snapshot_deployments", "snapshot_self",
	"delete_deployment_snapshots", "orphan_disk", "delete_orphan_disks", "delete_orphan_networks",
	"scheduled_dns_blobs_cleanup", "scheduled_events_cleanup", "scheduled_metrics_cleanup", "scheduled_task_cleanup",
	"scheduled_orphan_cleanup", "scheduled_orphaned_disk_cleanup", "scheduled_orphaned_network_cleanup",
	"scheduled_orphaned_vm_cleanup",
}

// CanPublish reports whether the task can publish or change records. An unknown type is taken to.
func (t Task) CanPublish() bool { return !slices.Contains(bystanders, t.Type) }

// Busy reports whether something that publishes is running.
func (s *Snapshot) Busy() bool {
	return slices.ContainsFunc(s.LiveTasks, Task.CanPublish) || s.OneTimeSync
}

func (s *Snapshot) deploying(deployment string) bool {
	return slices.ContainsFunc(s.LiveTasks, func(task Task) bool {
		return task.CanPublish() && task.Deployment == deployment
	})
}
