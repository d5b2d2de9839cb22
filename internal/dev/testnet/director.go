//go:build linux

package testnet

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	adminUser     = "admin"
	adminPassword = "testnet-password"
)

// director is a stand-in for as much of the API as `bosh ssh` uses. Its tasks end at once.
type director struct {
	vms    []*VM
	server *http.Server

	mutex    sync.Mutex
	tasks    []task
	requests []string
}

type task struct {
	ID     int    `json:"id"`
	State  string `json:"state"`
	Result string `json:"result"`

	output []instance
}

// instance is a line of a list of VMs, or of an ssh task's result.
type instance struct {
	Job     string   `json:"job"`
	ID      string   `json:"id"`
	Index   int      `json:"index"`
	AgentID string   `json:"agent_id,omitempty"`
	Active  bool     `json:"active,omitempty"`
	IPs     []string `json:"ips,omitempty"`
	Command string   `json:"command,omitempty"`
	Status  string   `json:"status,omitempty"`
	IP      string   `json:"ip,omitempty"`
	HostKey string   `json:"host_public_key,omitempty"`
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

// Requests returns each request to the director so far, as "METHOD /path".
func (n *Network) Requests() []string {
	n.director.mutex.Lock()
	defer n.director.mutex.Unlock()
	return slices.Clone(n.director.requests)
}

func (n *Network) startDirector() error {
	template := leaf("director")
	template.IPAddresses = []net.IP{net.ParseIP(directorAddress)}
	issued, err := sign(template, n.ca)
	if err != nil {
		return err
	}
	listener, err := n.hub.listen(directorAddress + ":25555")
	if err != nil {
		return err
	}
	d := &director{vms: n.VMs}
	d.server = &http.Server{Handler: d.routes(), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	n.director = d
	identity := tls.Certificate{Certificate: [][]byte{issued.parsed.Raw}, PrivateKey: issued.signer}
	go func() {
		_ = d.server.Serve(tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{identity}}))
	}()
	return nil
}

func (d *director) routes() http.Handler {
	fixed := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	routes := http.NewServeMux()
	routes.Handle("GET /deployments", fixed(`[{"name":"`+Deployment+`"}]`))
	routes.Handle("GET /tasks", fixed("[]"))
	routes.Handle("GET /locks", fixed("[]"))
	routes.Handle("POST /events", fixed(""))
	routes.HandleFunc("GET /deployments/"+Deployment+"/vms", d.listVMs)
	routes.HandleFunc("POST /deployments/"+Deployment+"/ssh", d.runTask)
	routes.HandleFunc("GET /tasks/{id}", d.showTask)
	routes.HandleFunc("GET /tasks/{id}/{output}", d.showTask)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		d.requests = append(d.requests, r.Method+" "+r.URL.RequestURI())
		user := "null"
		if name, password, _ := r.BasicAuth(); name == adminUser && password == adminPassword {
			user = strconv.Quote(name)
		}
		switch {
		case r.URL.Path == "/info":
			fmt.Fprintf(w, `{"name":"stand-in","uuid":"d1d1d1d1-0000-4000-8000-000000000000","user":%s,`+
				`"version":"282.0.0 (00000000)","user_authentication":{"type":"basic","options":{}},`+
				`"features":{"local_dns":{"status":true,"extras":{"domain_name":"bosh"}}}}`, user)
		case user == "null":
			http.Error(w, "Not authorized: '"+r.URL.Path+"'", http.StatusUnauthorized)
		default:
			routes.ServeHTTP(w, r)
		}
	})
}

func (d *director) listVMs(w http.ResponseWriter, _ *http.Request) {
	listed := []instance{}
	for _, vm := range d.vms {
		listed = append(listed, instance{
			Job: vm.Group, ID: vm.ID, Index: vm.Index, AgentID: vm.AgentID, Active: true, IPs: []string{vm.IP},
		})
	}
	fmt.Fprintln(w, asJSON(listed))
}

func (d *director) runTask(w http.ResponseWriter, r *http.Request) {
	var request sshRequest
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ended := task{ID: len(d.tasks) + 1, State: "done"}
	output, err := d.askAgents(request)
	ended.output = output
	if err != nil {
		ended.State = "error"
		ended.Result = err.Error()
	}
	d.tasks = append(d.tasks, ended)
	http.Redirect(w, r, fmt.Sprint("/tasks/", ended.ID), http.StatusFound)
}

func (d *director) askAgents(request sshRequest) (results []instance, err error) {
	target := request.Target
	for _, vm := range d.vms {
		named := slices.Contains(target.IDs, vm.ID) || slices.Contains(target.IDs, strconv.Itoa(vm.Index))
		if target.Job != "" && target.Job != vm.Group || len(target.IDs) > 0 && !named {
			continue
		}
		result := instance{Job: vm.Group, ID: vm.ID, Index: vm.Index, Command: request.Command, Status: "success"}
		if request.Command == "setup" {
			result.IP = vm.IP
			result.HostKey, err = vm.addUser(request.Params.User, request.Params.PublicKey)
		} else {
			err = vm.removeUsers(request.Params.UserRegex)
		}
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	if len(results) == 0 {
		//nolint:staticcheck // the director's words
		return nil, fmt.Errorf("No instance with a VM in deployment '%s' matched filter %v", Deployment, target)
	}
	return results, nil
}

func (d *director) showTask(w http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	switch {
	case id < 1 || id > len(d.tasks):
		http.NotFound(w, r)
	case r.PathValue("output") == "":
		fmt.Fprintln(w, asJSON(d.tasks[id-1]))
	case r.FormValue("type") == "result":
		fmt.Fprintln(w, asJSON(d.tasks[id-1].output))
	}
}
