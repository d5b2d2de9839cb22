package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// sshTask is a task of type ssh. Its state is also in the tasks table.
type sshTask struct {
	ID     int64  `json:"id"`
	State  string `json:"state"`
	Result string `json:"result"`

	output []sshResult
}

type sshRequest struct {
	Command string
	Target  struct {
		Job string
		IDs []string
	}
	Params struct {
		User      string
		PublicKey string `json:"public_key"`
		UserRegex string `json:"user_regex"`
	}
}

type sshResult struct {
	Command string `json:"command"`
	Status  string `json:"status"`
	IP      string `json:"ip,omitempty"`
	HostKey string `json:"host_public_key,omitempty"`
	listedVM
}

type listedVM struct {
	AgentID string `json:"agent_id,omitempty" db:"agent_id"`
	Job     string `json:"job"`
	Index   int    `json:"index" db:"position"`
	ID      string `json:"id" db:"uuid"`
	Active  bool   `json:"active,omitempty"`
}

// Tasks counts the ssh tasks so far.
func (f *Fleet) Tasks() int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return len(f.tasks)
}

func (f *Fleet) task(id string) (task sshTask, found bool) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.tasks[id] == nil {
		return task, false
	}
	return *f.tasks[id], true
}

// withVMs puts the calls that `bosh ssh` needs in front of the others, once there is a fleet.
func (d *Director) withVMs(others http.Handler) http.Handler {
	routes := http.NewServeMux()
	routes.Handle("/", others)
	routes.HandleFunc("POST /deployments/{name}/ssh", d.private(d.startSSHTask))
	routes.HandleFunc("GET /deployments/{name}/vms", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("format") == "full" {
			others.ServeHTTP(w, r)
			return
		}
		d.private(d.listVMs)(w, r)
	})
	showTask := func(w http.ResponseWriter, r *http.Request) {
		task, found := d.fleet.Load().task(r.PathValue("id"))
		switch {
		case !found:
			others.ServeHTTP(w, r)
		case d.user(r) == "":
			http.Error(w, "Not authorized", http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/output"):
			reply(w, task.output, nil)
		default:
			reply(w, task, nil)
		}
	}
	routes.HandleFunc("GET /tasks/{id}", showTask)
	routes.HandleFunc("GET /tasks/{id}/output", showTask)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if d.fleet.Load() == nil {
			others.ServeHTTP(w, r)
			return
		}
		routes.ServeHTTP(w, r)
	})
}

func (d *Director) activeVMs(deployment string) ([]listedVM, error) {
	vms := []listedVM{}
	err := d.DB.Select(&vms, d.DB.Translate(`SELECT COALESCE(v.agent_id, '') AS agent_id, i.job, i."index" AS "position",
		i.uuid, v.active FROM vms v JOIN instances i ON i.id = v.instance_id JOIN deployments d ON d.id = i.deployment_id
		WHERE d.name = ? AND v.active ORDER BY i.id`), deployment)
	return vms, err
}

func (d *Director) listVMs(w http.ResponseWriter, r *http.Request) {
	vms, err := d.activeVMs(r.PathValue("name"))
	reply(w, vms, err)
}

func (d *Director) startSSHTask(w http.ResponseWriter, r *http.Request) {
	fleet := d.fleet.Load()
	if fleet.ReadOnly.Load() {
		http.Error(w, `{"code":600000,"description":"Require one of the scopes: bosh.admin"}`, http.StatusUnauthorized)
		return
	}
	var request sshRequest
	if json.NewDecoder(r.Body).Decode(&request) != nil || r.Header.Get("Content-Type") != "application/json" {
		http.NotFound(w, r)
		return
	}
	deployment := r.PathValue("name")
	id, err := d.DB.AddTask("ssh", "processing", deployment, 0)
	if err != nil {
		reply(w, "", err)
		return
	}
	task := &sshTask{ID: id, State: "processing"}
	fleet.mutex.Lock()
	fleet.tasks[fmt.Sprint(id)] = task
	fleet.mutex.Unlock()
	fleet.running.Go(func() { d.runSSHTask(task, deployment, request) })
	http.Redirect(w, r, fmt.Sprint("/tasks/", id), http.StatusFound)
}

func (d *Director) runSSHTask(task *sshTask, deployment string, request sshRequest) {
	fleet := d.fleet.Load()
	if hook := fleet.BeforeTask.Load(); hook != nil {
		(*hook)(request.Command)
	}
	ended := sshTask{ID: task.ID, State: "done"}
	output, err := d.askAgents(deployment, request)
	if err != nil {
		ended.State = "error"
		ended.Result = err.Error()[:min(len(err.Error()), 128)]
	}
	ended.output = output
	if hook := fleet.AfterTask.Load(); hook != nil {
		(*hook)(request.Command)
	}
	_, err = d.DB.Run("UPDATE tasks SET state = ? WHERE id = ?", ended.State, task.ID)
	d.noteFailure(err)
	fleet.mutex.Lock()
	defer fleet.mutex.Unlock()
	*task = ended
}

// askAgents goes one by one. The first failure ends the task with no result, and undoes nothing.
//
//nolint:staticcheck // the errors are in the director's words
func (d *Director) askAgents(deployment string, request sshRequest) (results []sshResult, err error) {
	target := request.Target
	if target.IDs == nil {
		return nil, errors.New("undefined method `each' for nil:NilClass")
	}
	vms, err := d.activeVMs(deployment)
	if err != nil {
		return nil, err
	}
	for _, vm := range vms {
		named := slices.Contains(target.IDs, vm.ID) || slices.Contains(target.IDs, strconv.Itoa(vm.Index))
		if target.Job != "" && target.Job != vm.Job || len(target.IDs) > 0 && !named {
			continue
		}
		result, err := d.askAgent(vm, request)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	if len(results) == 0 {
		return nil, fmt.Errorf("No instance with a VM in deployment '%s' matched filter %v", deployment, target)
	}
	return results, nil
}

// askAgent gives up on a silent agent at once, where a director takes 45 s.
//
//nolint:staticcheck // the errors are in the director's words
func (d *Director) askAgent(vm listedVM, request sshRequest) (sshResult, error) {
	fleet := d.fleet.Load()
	machine := fleet.Machine(vm.AgentID)
	d.mutex.Lock()
	silent := d.agents[vm.AgentID].unresponsive
	d.mutex.Unlock()
	if machine == nil || silent {
		return sshResult{}, fmt.Errorf("Timed out sending 'ssh' to instance: '%s/%s', agent-id: '%s' after 45 seconds",
			vm.Job, vm.ID, vm.AgentID)
	}
	result := sshResult{
		Command: request.Command, Status: "success",
		listedVM: listedVM{Job: vm.Job, Index: vm.Index, ID: vm.ID},
	}
	if request.Command == "cleanup" {
		return result, machine.removeUsers(request.Params.UserRegex)
	}
	result.IP = machine.SSHAddress()
	result.HostKey = machine.HostKey()
	return result, machine.AddUser(request.Params.User, request.Params.PublicKey)
}
