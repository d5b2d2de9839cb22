package boshapi

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// Without verbose=2 the director hides some tasks that change VMs, such as the resurrector's.
const runningTasks = "/tasks?state=processing,cancelling&verbose=2"

// taskTypes gives a task's type by the start of its description, since the API shows only that.
var taskTypes = []struct{ description, taskType string }{
	{"create deployment", "update_deployment"},
	{"delete deployment snapshots", "delete_deployment_snapshots"},
	{"ssh: ", "ssh"},
	{"retrieve vm-stats", "vms"},
	{"fetch logs", "fetch_logs"},
	{"scan cloud", "cck_scan"},
	{"snapshot deployment", "snapshot_deployment"},
}

// DeploymentTasks returns the tasks that are running in a deployment, by id. The director itself tells which have
// timed out. The list is nil only after an error.
func DeploymentTasks(ctx context.Context, api API) ([]dnsblob.Task, error) {
	type listedTask struct {
		ID                             int64
		State, Description, Deployment string
	}
	listed, err := Get[[]listedTask](ctx, api, runningTasks)
	if err != nil {
		return nil, err
	}
	tasks := []dnsblob.Task{}
	for _, task := range listed {
		running := task.State == "processing" || task.State == "cancelling"
		if running && task.Deployment != "" {
			tasks = append(tasks, dnsblob.Task{ID: task.ID, Type: typeOf(task.Description), Deployment: task.Deployment})
		}
	}
	slices.SortFunc(tasks, func(a, b dnsblob.Task) int { return cmp.Compare(a.ID, b.ID) })
	return tasks, nil
}

// typeOf returns "unknown" for the rest, which is taken for a task that can change VMs.
func typeOf(description string) string {
	for _, known := range taskTypes {
		if strings.HasPrefix(description, known.description) {
			return known.taskType
		}
	}
	return "unknown"
}
