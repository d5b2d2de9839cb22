package standin

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"slices"
	"time"
)

type vmReply struct {
	AgentID  string `json:"agent_id" db:"agent_id"`
	JobState string `json:"job_state,omitempty"`
}

func (d *Director) serveAPI(identity Identity) error {
	pair, err := tls.X509KeyPair(identity.Certificate, identity.Key)
	if err != nil {
		return err
	}
	config := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	listener, err := tls.Listen("tcp", "127.0.0.1:0", config)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /info", d.info)
	routes.HandleFunc("POST /uaa/oauth/token", d.grantToken)
	routes.HandleFunc("GET /deployments", d.private(d.deployments))
	routes.HandleFunc("GET /deployments/{name}/vms", d.private(d.vms))
	routes.HandleFunc("GET /deployments/{name}/instances", d.private(d.instances))
	routes.HandleFunc("GET /tasks", d.private(d.tasks))
	routes.HandleFunc("GET /tasks/{id}", d.private(d.task))
	routes.HandleFunc("GET /tasks/{id}/output", d.private(d.taskOutput))
	routes.HandleFunc("GET /resources/{id}", d.private(d.resource))
	routes.HandleFunc("POST /events", d.private(d.addEvent))
	handler := d.withVMs(routes)
	d.URL = "https://" + listener.Addr().String()
	serve := func(w http.ResponseWriter, r *http.Request) {
		d.mutex.Lock()
		d.requests = append(d.requests, r.Method+" "+r.URL.RequestURI())
		if r.Header.Get("Authorization") != "" {
			d.LoginsSent.Add(1)
		}
		d.mutex.Unlock()
		if d.HangAPI.Load() {
			<-r.Context().Done()
			return
		}
		handler.ServeHTTP(w, r)
	}
	d.api = &http.Server{
		Handler: http.HandlerFunc(serve), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
	}
	go func() { _ = d.api.Serve(listener) }()
	return nil
}

// StopAPI closes the API's port.
func (d *Director) StopAPI() { _ = d.api.Close() }

// Requests returns each API request so far, as "METHOD /path".
func (d *Director) Requests() []string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Clone(d.requests)
}

// Events returns the bodies of the events posted.
func (d *Director) Events() []string {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return slices.Clone(d.events)
}

// info answers a bad login with 200 and no user.
func (d *Director) info(w http.ResponseWriter, r *http.Request) {
	user := "null"
	login := `{"type":"basic","options":{}}`
	features := ""
	if name := d.user(r); name != "" {
		user = `"` + name + `"`
	}
	if d.UAA {
		login = fmt.Sprintf(`{"type":"uaa","options":{"url":"%s/uaa"}}`, d.URL)
	}
	if major := d.DB.Release.Major(); major >= 271 {
		features = `"local_dns":{"status":true,"extras":{"domain_name":"bosh"}}`
	} else if major >= 268 {
		features = `"local_dns":{"status":true}`
	}
	fmt.Fprintf(w, `{"name":"stand-in","uuid":%q,"version":"%s (00000000)","user":%s,`+
		`"user_authentication":%s,"features":{%s}}`,
		d.DB.UUID, d.DB.Release, user, login, features)
}

func reply[T any](w http.ResponseWriter, value T, err error) {
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	_ = json.NewEncoder(w).Encode(value)
}

func (d *Director) deployments(w http.ResponseWriter, _ *http.Request) {
	rows := []struct {
		Name string `json:"name"`
	}{}
	err := d.DB.Select(&rows, "SELECT name FROM deployments")
	reply(w, rows, err)
}

func (d *Director) vmsOf(deployment string) ([]vmReply, error) {
	vms := []vmReply{}
	err := d.DB.Select(&vms, d.DB.Translate(`SELECT COALESCE(v.agent_id, '') AS agent_id
		FROM vms v JOIN instances i ON i.id = v.instance_id
		JOIN deployments d ON d.id = i.deployment_id WHERE d.name = ?`), deployment)
	return vms, err
}

func (d *Director) vms(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("format") != "full" {
		vms, err := d.vmsOf(r.PathValue("name"))
		reply(w, vms, err)
	} else if id, err := d.DB.AddTask("vms", "done", r.PathValue("name"), 0); err != nil {
		reply(w, "", err)
	} else {
		http.Redirect(w, r, fmt.Sprint("/tasks/", id), http.StatusFound)
	}
}

func (d *Director) task(w http.ResponseWriter, r *http.Request) {
	var task struct {
		ID    int64  `json:"id"`
		State string `json:"state"`
	}
	err := d.DB.Get(&task, d.DB.Translate("SELECT id, state FROM tasks WHERE id = ?"), r.PathValue("id"))
	reply(w, task, err)
}

func (d *Director) taskOutput(w http.ResponseWriter, r *http.Request) {
	var deployment string
	err := d.DB.Get(&deployment, d.DB.Translate("SELECT deployment_name FROM tasks WHERE id = ?"), r.PathValue("id"))
	if err != nil || r.FormValue("type") != "result" {
		return
	}
	vms, err := d.vmsOf(deployment)
	select {
	case <-r.Context().Done():
	case <-time.After(d.DeadAgentDelay):
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for _, vm := range vms {
		vm.JobState = "running"
		if d.agents[vm.AgentID].unresponsive {
			vm.JobState = "unresponsive agent"
		}
		reply(w, vm, err)
	}
}

func (d *Director) resource(w http.ResponseWriter, r *http.Request) {
	content, err := os.ReadFile(d.Path(d.ObjectPath(r.PathValue("id"))))
	if err != nil {
		http.Error(w, `{"code":100002,"description":"Resource not found in the blobstore"}`, http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/x-gzip")
	_, _ = w.Write(content)
}

func (d *Director) addEvent(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || r.Header.Get("Content-Type") != "application/json" {
		http.NotFound(w, r)
		return
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.events = append(d.events, string(body))
}
