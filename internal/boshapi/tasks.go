package boshapi

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// Without verbose=2 the director hides some tasks that change VMs, such as the resurrector's.
const runningTasks = "/tasks?state=processing,cancelling&verbose=2"

// startedTasks lists the last to start or end first. It leaves out those that failed, since what they leave behind stays.
const startedTasks = "/tasks?state=processing,cancelling,done&verbose=2&limit="

type listedTask struct {
	ID                             int64
	State, Description, Deployment string
	// Timestamp is when it ended, in seconds. Only older directors give the start of one that still runs.
	Timestamp int64
}

func (t listedTask) read() dnsblob.Task {
	return dnsblob.Task{ID: t.ID, Type: typeOf(t.Description), Deployment: t.Deployment}
}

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
	listed, err := Get[[]listedTask](ctx, api, runningTasks)
	if err != nil {
		return nil, err
	}
	tasks := []dnsblob.Task{}
	for _, task := range listed {
		running := task.State == "processing" || task.State == "cancelling"
		if running && task.Deployment != "" {
			tasks = append(tasks, task.read())
		}
	}
	slices.SortFunc(tasks, func(a, b dnsblob.Task) int { return cmp.Compare(a.ID, b.ID) })
	return tasks, nil
}

// DeployedSince names the deployments that a task may have changed after the task first, by the last few tasks. It
// goes by the director's own ids and times, so no clock of ours matters.
func DeployedSince(ctx context.Context, api API, first int64, few int) (deployments []string, err error) {
	listed, err := Get[[]listedTask](ctx, api, startedTasks+strconv.Itoa(few))
	if err != nil {
		return nil, err
	}
	var firstEnded int64
	if at := slices.IndexFunc(listed, func(task listedTask) bool { return task.ID == first }); at >= 0 {
		firstEnded = listed[at].Timestamp
	}
	for _, task := range listed {
		// An older task may have waited in the queue.
		isLater := task.ID > first || firstEnded > 0 && task.Timestamp > firstEnded
		// The resurrector's task follows a dead agent, and may end with that agent still dead.
		isDeploy := task.Deployment != "" && task.read().CanPublish() && task.Description != "scan and fix"
		if isLater && isDeploy {
			deployments = append(deployments, task.Deployment)
		}
	}
	slices.Sort(deployments)
	return slices.Compact(deployments), nil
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
