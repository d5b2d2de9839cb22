package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"
	"golang.org/x/sync/semaphore"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshapi"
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

// client runs ssh tasks. bosh-cli's own calls would not do: they wait without limit for a setup, do not say why it
// failed, and do not wait for a clean-up at all.
type client struct {
	api     boshapi.API
	workers *semaphore.Weighted
	stalled atomic.Bool
	// firstTask is the id of the first that was started, and tasks counts them all.
	firstTask, tasks atomic.Int64
}

func newClient(api boshapi.API) *client {
	return &client{api: api, workers: semaphore.NewWeighted(tasksAtOnce)}
}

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
	started, err := c.start(ctx, t, "setup", sshParams{User: user, PublicKey: publicKey})
	if err != nil {
		return nil, err
	}
	return c.finish(ctx, started)
}

// cleanUp removes just those users from each VM of the target, and waits to see that it did. It outlasts an interrupt.
func (c *client) cleanUp(ctx context.Context, t target, users []string) error {
	started, err := c.startCleanUp(ctx, t, users)
	if err != nil {
		return err
	}
	defer c.workers.Release(1)
	hosts, err := c.finish(context.WithoutCancel(ctx), started)
	for _, host := range hosts {
		if host.Status != "success" {
			return fmt.Errorf("the agent of %s answered %q", host.ID, host.Status)
		}
	}
	return err
}

// queueCleanUp is cleanUp without the wait. The task counts against tasksAtOnce until it ends or ctx does, so that
// many dead agents cannot fill the director's queue.
func (c *client) queueCleanUp(ctx context.Context, t target, users []string) (task, error) {
	started, err := c.startCleanUp(ctx, t, users)
	if err != nil {
		return started, err
	}
	go func() {
		defer c.workers.Release(1)
		_ = c.await(ctx, context.WithoutCancel(ctx), started)
	}()
	return started, nil
}

// startCleanUp holds a worker if it succeeds.
func (c *client) startCleanUp(ctx context.Context, t target, users []string) (task, error) {
	// The agent deletes every user that the pattern matches, and a loose pattern matches other people's.
	for _, user := range users {
		if !ourUser.MatchString(user) {
			return task{}, fmt.Errorf("%q is not a user of ours", user)
		}
	}
	if err := c.workers.Acquire(context.WithoutCancel(ctx), 1); err != nil {
		return task{}, err
	}
	started, err := c.start(ctx, t, "cleanup", sshParams{UserRegex: "^(" + strings.Join(users, "|") + ")$"})
	if err != nil {
		c.workers.Release(1)
	}
	return started, err
}

// outlasting is the context for a task, which goes on whatever becomes of us. An interrupt must not lose sight of it.
func outlasting(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), leaseTime)
}

func (c *client) start(ctx context.Context, t target, command string, params sshParams) (task, error) {
	body := sshRequest{Command: command, Params: params}
	body.Target.Job = t.group
	body.Target.IDs = strings.Fields(t.id)
	payload, err := json.Marshal(body)
	if err != nil {
		return task{}, err
	}
	lasting, cancel := outlasting(ctx)
	defer cancel()
	started, err := boshapi.Request[task](lasting, c.api, boshapi.DeploymentPath(t.deployment)+"/ssh", payload)
	c.firstTask.CompareAndSwap(0, started.ID)
	c.tasks.Add(1)
	return started, err
}

// deployedMeanwhile finds a deploy that began and ended during the look, which no list of running tasks shows. If
// the director does not say, no VM is excused.
func (c *client) deployedMeanwhile(ctx context.Context) []string {
	const othersTasks = 100
	first := c.firstTask.Load()
	if first == 0 {
		return nil
	}
	deployments, _ := boshapi.DeployedSince(ctx, c.api, first, int(c.tasks.Load())+othersTasks)
	return deployments
}

// finish waits for a task, and returns what each agent answered.
func (c *client) finish(ctx context.Context, started task) ([]boshdirector.SSHResp, error) {
	lasting, cancel := outlasting(ctx)
	defer cancel()
	if err := c.await(lasting, ctx, started); err != nil {
		return nil, err
	}
	hosts, err := boshapi.Get[[]boshdirector.SSHResp](lasting, c.api, fmt.Sprintf("/tasks/%d/output?type=result", started.ID))
	if err != nil {
		return nil, lostSight(started, err)
	}
	return hosts, nil
}

// pollPause loses at most a tenth of a task's time, or 20 ms.
func pollPause(waited time.Duration) time.Duration {
	return min(max(waited/10, 20*time.Millisecond), time.Second)
}

// lostSight does not wrap its cause, which would pass for a refusal of the task, and so for a user never made.
func lostSight(t task, cause error) error {
	return fmt.Errorf("cannot read the state of task %d: %s", t.ID, cause.Error())
}

// await follows a task to its end. It gives up on one that no worker takes, and sooner once wanted has ended.
// That task stays in the queue, where its clean-up will join it.
func (c *client) await(ctx, wanted context.Context, t task) error {
	began := time.Now()
	heard := began
	for {
		switch t.State {
		case "done":
			return nil
		case "queued":
			hurried := c.stalled.Load() || wanted.Err() != nil
			if waited := time.Since(began); waited > queuePatience || hurried && waited > stalledPatience {
				c.stalled.Store(true)
				return fmt.Errorf("no worker started task %d", t.ID)
			}
		case "processing", "cancelling":
		default:
			return fmt.Errorf("task %d %w: %s", t.ID, errTaskFailed, cmp.Or(t.Result, t.State))
		}
		if fault.Pause(ctx, pollPause(time.Since(began))) != nil {
			return fmt.Errorf("task %d did not end in time", t.ID)
		}
		now, err := boshapi.Get[task](ctx, c.api, fmt.Sprint("/tasks/", t.ID))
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
	refused, _ := errors.AsType[*boshapi.Refusal](err)
	says := func(phrase string) bool { return strings.Contains(err.Error(), phrase) }
	switch {
	case refused != nil && refused.Code == boshapi.CodeScopeMissing:
		return vmfacts.Forbidden
	case refused != nil && refused.Code == boshapi.CodeNoDeployment, says("No instance with a VM"), says("No instances matched"):
		return vmfacts.Deleted
	case says("Timed out sending"):
		return vmfacts.SilentAgent
	case says("OpenSSH is not running"), says("OpenSSH is not installed"):
		return vmfacts.Windows
	}
	return vmfacts.SetupFailed
}
