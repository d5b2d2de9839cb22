package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// scriptedAPI lists ten groups of one VM, and answers every ssh request alike.
type scriptedAPI struct {
	status int
	answer string

	mutex sync.Mutex
	posts map[string]int
}

func (s *scriptedAPI) Call(_ context.Context, path string, payload []byte) (int, []byte, error) {
	var vms []string
	for i := range 10 {
		vms = append(vms, fmt.Sprintf(`{"agent_id":"a%d","job":"group%[1]d","id":"u%[1]d","index":0}`, i))
	}
	vms = append(vms, `{"job":"old","id":"x","active":false}`,
		`{"job":"compilation-0b7a6d3e-5c1f-4e0a-9d55-3f6a7c8e9b10","id":"y"}`)
	switch {
	case strings.HasPrefix(path, "/deployments?"):
		return http.StatusOK, []byte(`[{"name":"shop"}]`), nil
	case strings.Contains(path, "/output"):
		return http.StatusUnauthorized, []byte("Not authorized"), nil
	case strings.HasSuffix(path, "/vms"):
		return http.StatusOK, []byte("[" + strings.Join(vms, ",") + "]"), nil
	}
	var request sshRequest
	_ = json.Unmarshal(payload, &request)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.posts[request.Command]++
	return s.status, []byte(s.answer), nil
}

func TestWhenNoTaskSucceeds(t *testing.T) {
	for name, test := range map[string]struct {
		status    int
		answer    string
		cause     vmfacts.Cause
		setups    int
		leftovers int
	}{
		"no worker":        {200, `{"id":1,"state":"queued"}`, vmfacts.SetupFailed, tasksAtOnce, tasksAtOnce},
		"a task hangs":     {200, `{"id":1,"state":"processing"}`, vmfacts.SetupFailed, 10, 10},
		"no result":        {200, `{"id":1,"state":"done"}`, vmfacts.SetupFailed, 10, 10},
		"a bad gateway":    {502, `<html>`, vmfacts.SetupFailed, 10, 10},
		"no deployment":    {404, `{"code":70000,"description":"gone"}`, vmfacts.Deleted, 10, 0},
		"no VM any more":   {200, `{"id":1,"state":"error","result":"No instances matched {}"}`, vmfacts.Deleted, 10, 0},
		"an expired login": {401, `Not authorized`, vmfacts.SetupFailed, 10, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			api := &scriptedAPI{status: test.status, answer: test.answer, posts: map[string]int{}}
			sight, err := Ask(t.Context(), api, nil, Options{})
			must(t, err)
			same(t, name+": VMs", len(sight.Look.VMs), 10)
			for _, vm := range sight.Look.VMs {
				same(t, name, vm.Unseen.Cause, test.cause)
			}
			same(t, name+": setups", api.posts["setup"], test.setups)
			same(t, name+": users reported", len(sight.Look.Leftovers), test.leftovers)
			same(t, name+": a clean-up was sent for each", api.posts["cleanup"] >= test.leftovers, true)
		})
	}
}

func TestACleanUpNamesOnlyOurUsers(t *testing.T) {
	api := &scriptedAPI{posts: map[string]int{}}
	for _, user := range []string{"", ".*", "bosh_0123456789abcde", "bosh_dnsr_0123456789|"} {
		err := newClient(api).cleanUp(t.Context(), target{deployment: "shop"}, []string{newUser(), user})
		same(t, "accepted "+user, err == nil, false)
	}
	same(t, "requests", len(api.posts), 0)
}

// forgetfulAPI never tells how a setup ended, though every clean-up works.
type forgetfulAPI struct{ *scriptedAPI }

func (f forgetfulAPI) Call(ctx context.Context, path string, payload []byte) (int, []byte, error) {
	switch {
	case strings.Contains(string(payload), `"cleanup"`):
		return http.StatusOK, []byte(`{"id":2,"state":"done"}`), nil
	case strings.HasPrefix(path, "/tasks/2/output"):
		return http.StatusOK, []byte(`[]`), nil
	case path == "/tasks/1":
		return http.StatusBadGateway, nil, nil
	}
	return f.scriptedAPI.Call(ctx, path, payload)
}

func TestASetupThatWasNotSeenToEndMayOutliveItsCleanUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := forgetfulAPI{&scriptedAPI{status: 200, answer: `{"id":1,"state":"processing"}`, posts: map[string]int{}}}
		seen, err := Ask(t.Context(), api, nil, Options{})
		must(t, err)
		same(t, "users reported", len(seen.Look.Leftovers), 10)
	})
}
