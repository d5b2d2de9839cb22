package boshapi

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// replies answers each path with its text, as an error if that has a code.
type replies map[string]string

func (r replies) Call(_ context.Context, path string, _ []byte) (int, []byte, error) {
	body, known := r[path]
	switch {
	case !known:
		return http.StatusUnauthorized, []byte("Not authorized:\n" + path), nil
	case strings.HasPrefix(body, `{"code"`):
		return http.StatusNotFound, []byte(body), nil
	}
	return http.StatusOK, []byte(body), nil
}

func TestAllVMs(t *testing.T) {
	api := replies{
		deploymentNames:          `[{"name":"shop"},{"name":"gone"},{"name":"a/b"}]`,
		"/deployments/gone/vms":  `{"code":70000,"description":"Deployment 'gone' doesn't exist"}`,
		"/deployments/a%2Fb/vms": `[{"agent_id":"old","job":"db","id":"d"}]`,
		"/deployments/shop/vms": `[{"agent_id":"spare","job":"web","id":"w","index":1,"active":false},
			{"agent_id":"first","job":"web","id":"x","index":0,"active":true},
			{"agent_id":"builder","job":"compilation-0a1b2c3d-0000-4000-8000-000000000000","id":"c","active":true}]`,
	}
	deployments, vms, err := AllVMs(t.Context(), api)
	got := fmt.Sprint(deployments)
	for _, vm := range vms {
		got += fmt.Sprintf(" %s:%s:%t", vm.Deployment, vm.AgentID, vm.InService())
	}
	if err != nil || got != "[a/b gone shop] a/b:old:true shop:builder:false shop:first:true shop:spare:false" {
		t.Errorf("got %s, %v", got, err)
	}

	delete(api, "/deployments/shop/vms")
	_, vms, err = AllVMs(t.Context(), api)
	if len(vms) > 0 || fmt.Sprint(err) != "Not authorized: /deployments/shop/vms (HTTP 401)" {
		t.Errorf("a part of the list is no list: got %v, %v", vms, err)
	}
}

func TestOnlyARunningTaskThatChangesVMsIsADeploy(t *testing.T) {
	var listed []string
	for i, task := range [][3]string{
		{"processing", "create deployment", "shop"},
		{"cancelling", "recreate instance", "shop"},
		{"processing", "scan and fix", "db"},
		{"processing", `ssh: setup:{"job"=>"web"}`, "shop"},
		{"processing", "retrieve vm-stats", "shop"},
		{"timeout", "create deployment", "dead"},
		{"processing", "clean up", ""},
	} {
		listed = append(listed,
			fmt.Sprintf(`{"id":%d,"state":%q,"description":%q,"deployment":%q}`, 9-i, task[0], task[1], task[2]))
	}
	tasks, err := DeploymentTasks(t.Context(), replies{runningTasks: "[" + strings.Join(listed, ",") + "]"})
	got := ""
	for _, task := range tasks {
		got += fmt.Sprintf("%d:%s:%t ", task.ID, task.Deployment, task.CanPublish())
	}
	if err != nil || got != "5:shop:false 6:shop:false 7:db:true 8:shop:true 9:shop:true " {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestADeployCountsIfItRanAfterOurFirstTask(t *testing.T) {
	api := replies{startedTasks + "9": `[
		{"id":13,"description":"create deployment","deployment":"running","timestamp":null},
		{"id":12,"description":"ssh: cleanup","deployment":"visited","timestamp":160},
		{"id":8,"description":"create deployment","deployment":"queued","timestamp":150},
		{"id":14,"description":"scan and fix","deployment":"dead-agent","timestamp":120},
		{"id":11,"description":"recreate instance","deployment":"quick","timestamp":100},
		{"id":10,"description":"ssh: setup","deployment":"visited","timestamp":100},
		{"id":9,"description":"create deployment","deployment":"just-before","timestamp":100}]`}
	deployments, err := DeployedSince(t.Context(), api, 10, 9)
	if got := fmt.Sprint(deployments); err != nil || got != "[queued quick running]" {
		t.Errorf("got %s, %v", got, err)
	}
}
