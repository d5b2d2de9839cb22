package standin

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
)

// taskDescriptions are the director's words for each type of task. Its API shows no type.
var taskDescriptions = map[string]string{
	"update_deployment": "create deployment",
	"ssh":               `ssh: setup:{"ids"=>[]}`,
	"vms":               "retrieve vm-stats",
	"fetch_logs":        "fetch logs",
	"cck_scan":          "scan cloud",
	"cck_scan_and_fix":  "scan and fix",
}

// plainTasks are the types that are listed without verbose=2.
var plainTasks = []string{"update_deployment", "delete_deployment", "update_instance", "run_errand"}

type listedTask struct {
	ID          int64     `json:"id"`
	State       string    `json:"state"`
	Description string    `json:"description"`
	Deployment  *string   `json:"deployment" db:"deployment_name"`
	Type        string    `json:"-"`
	CheckedIn   time.Time `json:"-" db:"checked_in"`
}

// tasks shows a task whose worker has been silent for 180 s as timed out. A director also saves that.
func (d *Director) tasks(w http.ResponseWriter, r *http.Request) {
	var all []listedTask
	err := d.DB.Select(&all, `SELECT id, state, type, deployment_name,
		COALESCE(checkpoint_time, t.timestamp) AS checked_in FROM tasks t ORDER BY id DESC`)
	states := r.FormValue("state")
	listed := []listedTask{}
	for _, task := range all {
		inState := states == "" || slices.Contains(strings.Split(states, ","), task.State)
		shown := r.FormValue("verbose") == "2" || slices.Contains(plainTasks, task.Type)
		if !inState || !shown {
			continue
		}
		running := task.State == "processing" || task.State == "cancelling"
		if running && time.Since(task.CheckedIn) > 180*time.Second {
			task.State = "timeout"
		}
		task.Description = cmp.Or(taskDescriptions[task.Type], strings.ReplaceAll(task.Type, "_", " "))
		listed = append(listed, task)
	}
	reply(w, listed, err)
}
