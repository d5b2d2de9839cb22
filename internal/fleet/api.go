package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"
	"golang.org/x/sync/semaphore"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	// A stock director has four workers, and deploys need them too.
	tasksAtOnce = 3
	// queuePatience is the wait for a worker. Once that has run out, later tasks get only stalledPatience.
	queuePatience   = 3 * time.Minute
	stalledPatience = 3 * time.Second
	// pollPatience rides out a restart of the API.
	pollPatience = 30 * time.Second
)

// The director's error codes.
const (
	codeScopeMissing = 600000
	codeNoDeployment = 70000
)

// API is the director's API, logged in.
type API interface {
	Call(ctx context.Context, path string, payload []byte) (status int, body []byte, err error)
}

// refusal is an answer by which the director turned a request down, so that no task came of it.
type refusal struct {
	status      int
	Code        int
	Description string
}

func (r *refusal) Error() string { return fmt.Sprintf("%s (HTTP %d)", r.Description, r.status) }

// client runs ssh tasks. bosh-cli's own calls would not do: they wait without limit for a setup, do not say why it
// failed, and do not wait for a clean-up at all.
type client struct {
	api     API
	workers *semaphore.Weighted
	stalled atomic.Bool
}

func newClient(api API) *client {
	return &client{api: api, workers: semaphore.NewWeighted(tasksAtOnce)}
}

func request[T any](ctx context.Context, api API, path string, payload []byte) (value T, err error) {
	status, body, err := api.Call(ctx, path, payload)
	if err != nil {
		return value, err
	}
	if status >= http.StatusBadRequest {
		refused := &refusal{status: status}
		_ = json.Unmarshal(body, refused) // nginx and a failed login answer in plain text
		refused.Description = tidy(cmp.Or(refused.Description, string(body)))
		return value, refused
	}
	if err := json.Unmarshal(body, &value); err != nil {
		return value, fmt.Errorf("the reply to %s was not understood: %w", path, err)
	}
	return value, nil
}

func get[T any](ctx context.Context, api API, path string) (T, error) {
	return request[T](ctx, api, path, nil)
}

func deploymentPath(name string) string { return "/deployments/" + url.PathEscape(name) }

// target is what one task is about: a whole instance group, or one instance of it.
type target struct {
	deployment, group string
	id                string // empty for the whole group
	members           []*member
}

type sshRequest struct {
	Command string `json:"command"`
	Target  struct {
		Job string   `json:"job"`
		IDs []string `json:"ids"` // empty means all, and null crashes the task
	} `json:"target"`
	Params sshParams `json:"params"`
}

type sshParams struct {
	User      string `json:"user,omitempty"`
	PublicKey string `json:"public_key,omitempty"`
	UserRegex string `json:"user_regex,omitempty"`
}

// errTaskFailed marks a task that was seen to end, and so can make no user later.
var errTaskFailed = errors.New("failed")

type task struct {
	ID            int64
	State, Result string
}

// setUp makes the user on each VM of the target. The caller holds a worker.
func (c *client) setUp(ctx context.Context, t target, user, publicKey string) ([]boshdirector.SSHResp, error) {
	return c.runTask(ctx, t, "setup", sshParams{User: user, PublicKey: publicKey})
}

// cleanUp removes just those users from each VM of the target, and waits to see that it did.
func (c *client) cleanUp(ctx context.Context, t target, users []string) error {
	// The agent deletes every user that the pattern matches, and a loose pattern matches other people's.
	for _, user := range users {
		if !ourUser.MatchString(user) {
			return fmt.Errorf("%q is not a user of ours", user)
		}
	}
	if err := c.workers.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.workers.Release(1)
	hosts, err := c.runTask(ctx, t, "cleanup", sshParams{UserRegex: "^(" + strings.Join(users, "|") + ")$"})
	for _, host := range hosts {
		if host.Status != "success" {
			return fmt.Errorf("the agent of %s answered %q", host.ID, host.Status)
		}
	}
	return err
}

func (c *client) runTask(
	ctx context.Context, t target, command string, params sshParams,
) ([]boshdirector.SSHResp, error) {
	body := sshRequest{Command: command, Params: params}
	body.Target.Job = t.group
	body.Target.IDs = strings.Fields(t.id)
	payload, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	// A task goes on whatever becomes of us, so an interrupt must not lose sight of it.
	lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaseTime)
	defer cancel()
	started, err := request[task](lasting, c.api, deploymentPath(t.deployment)+"/ssh", payload)
	if err != nil {
		return nil, err
	}
	if err := c.await(lasting, ctx, started); err != nil {
		return nil, err
	}
	hosts, err := get[[]boshdirector.SSHResp](lasting, c.api, fmt.Sprintf("/tasks/%d/output?type=result", started.ID))
	if err != nil {
		return nil, lostSight(started, err)
	}
	return hosts, nil
}

// lostSight does not wrap its cause, which would pass for a refusal of the task, and so for a user never made.
func lostSight(t task, cause error) error {
	return fmt.Errorf("lost sight of task %d: %s", t.ID, cause.Error())
}

// await follows a task to its end. It gives up on one that no worker takes, and sooner once wanted has ended.
// That task stays in the queue, where its clean-up will join it.
func (c *client) await(ctx, wanted context.Context, t task) error {
	began := time.Now()
	heard := began
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, time.Second) {
		switch t.State {
		case "done":
			return nil
		case "queued":
			hurried := c.stalled.Load() || wanted.Err() != nil
			if waited := time.Since(began); waited > queuePatience || hurried && waited > stalledPatience {
				c.stalled.Store(true)
				return fmt.Errorf("no worker took up task %d", t.ID)
			}
		case "processing", "cancelling":
		default:
			return fmt.Errorf("task %d %w: %s", t.ID, errTaskFailed, cmp.Or(t.Result, t.State))
		}
		if fault.Pause(ctx, pause) != nil {
			return fmt.Errorf("task %d did not end in time", t.ID)
		}
		now, err := get[task](ctx, c.api, fmt.Sprint("/tasks/", t.ID))
		if err == nil {
			t = now
			heard = time.Now()
			continue
		}
		if time.Since(heard) > pollPatience {
			return lostSight(t, err)
		}
	}
}

// causeOf reads the director's and the agent's own words.
func causeOf(err error) vmfacts.Cause {
	refused, _ := errors.AsType[*refusal](err)
	says := func(phrase string) bool { return strings.Contains(err.Error(), phrase) }
	switch {
	case refused != nil && refused.Code == codeScopeMissing:
		return vmfacts.Forbidden
	case refused != nil && refused.Code == codeNoDeployment, says("No instance with a VM"), says("No instances matched"):
		return vmfacts.Deleted
	case says("Timed out sending"):
		return vmfacts.SilentAgent
	case says("OpenSSH is not running"), says("OpenSSH is not installed"):
		return vmfacts.Windows
	}
	return vmfacts.SetupFailed
}
