package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshapi"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const agentTimeout = 45 * time.Second

// modelVM is a VM as the ssh API sees it. Its agent reports no host key, so nothing is ever dialled.
type modelVM struct {
	deployment, group, id string
	// answers is how many more requests its agent answers. A deaf one still carries them out.
	answers int
	deaf    bool
	// joinsLate keeps it out of the lists until the first task has started.
	joinsLate bool
	users     []string
}

const always = 1 << 30

// modelDirector runs ssh tasks as the director does, one agent after another, in the time of a synctest bubble.
type modelDirector struct {
	vms []*modelVM
	// latency is added to each call, and slow to the list of that deployment.
	latency time.Duration
	slow    map[string]time.Duration

	mutex         sync.Mutex
	tasks         []*modelTask
	firstTaskAt   time.Time
	live, busiest int
	running       sync.WaitGroup
}

type modelTask struct {
	ID            int
	State, Result string
	output        []map[string]string
}

func modelGroup(deployment, group string, answers ...int) (vms []*modelVM) {
	for i, n := range answers {
		vms = append(vms, &modelVM{deployment: deployment, group: group, id: fmt.Sprintf("%s-%02d", group, i), answers: n})
	}
	return vms
}

func (d *modelDirector) Call(_ context.Context, path string, payload []byte) (int, []byte, error) {
	parts := strings.Split(strings.Split(path, "?")[0], "/")[1:]
	time.Sleep(d.latency)
	if strings.HasSuffix(path, "/vms") {
		time.Sleep(d.slow[parts[1]])
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	body, err := json.Marshal(d.answer(parts, payload))
	return http.StatusOK, body, err
}

func (d *modelDirector) answer(path []string, payload []byte) any {
	listed := []map[string]string{}
	switch {
	case path[0] == "tasks" && len(path) == 1:
		return listed
	case path[0] == "tasks":
		id, _ := strconv.Atoi(path[1])
		if len(path) > 2 {
			return d.tasks[id].output
		}
		return d.tasks[id]
	case payload != nil:
		return d.startTask(path[1], payload)
	case len(path) == 1:
		for i, vm := range d.vms {
			if i == 0 || vm.deployment != d.vms[i-1].deployment {
				listed = append(listed, map[string]string{"name": vm.deployment})
			}
		}
		return listed
	}
	for _, vm := range d.vms {
		if vm.deployment == path[1] && (!vm.joinsLate || len(d.tasks) > 0) {
			listed = append(listed, map[string]string{"job": vm.group, "id": vm.id, "agent_id": "agent-" + vm.id})
		}
	}
	return listed
}

func (d *modelDirector) startTask(deployment string, payload []byte) *modelTask {
	var request sshRequest
	_ = json.Unmarshal(payload, &request)
	if len(d.tasks) == 0 {
		d.firstTaskAt = time.Now()
	}
	task := &modelTask{ID: len(d.tasks), State: "processing"}
	d.tasks = append(d.tasks, task)
	d.live++
	d.busiest = max(d.busiest, d.live)
	d.running.Go(func() {
		output, failure := d.askAgents(deployment, request)
		d.mutex.Lock()
		defer d.mutex.Unlock()
		d.live--
		*task = modelTask{ID: task.ID, State: "done", output: output}
		if failure != "" {
			*task = modelTask{ID: task.ID, State: "error", Result: failure}
		}
	})
	return task
}

func (d *modelDirector) askAgents(deployment string, request sshRequest) (output []map[string]string, failure string) {
	ids := request.Target.IDs
	for _, vm := range d.vms {
		if vm.deployment != deployment || vm.group != request.Target.Job || len(ids) > 0 && ids[0] != vm.id {
			continue
		}
		if !d.askAgent(vm, request) {
			time.Sleep(agentTimeout)
			return nil, fmt.Sprintf("Timed out sending 'ssh' to instance: '%s/%s', agent-id: '...", vm.group, vm.id)
		}
		time.Sleep(100 * time.Millisecond)
		output = append(output, map[string]string{"id": vm.id, "status": "success"})
	}
	return output, ""
}

func (d *modelDirector) askAgent(vm *modelVM, request sshRequest) (answered bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	vm.answers--
	switch {
	case vm.answers < 0 && !vm.deaf:
	case request.Command == "setup":
		vm.users = append(vm.users, request.Params.User)
	default:
		vm.users = slices.DeleteFunc(vm.users, regexp.MustCompile(request.Params.UserRegex).MatchString)
	}
	return vm.answers >= 0
}

// look returns once the tasks that were left queued have ended too.
func (d *modelDirector) look(t *testing.T, options Options) (look *vmfacts.Look, took time.Duration) {
	began := time.Now()
	found, err := Ask(t.Context(), d, nil, options)
	must(t, err)
	took = time.Since(began)
	d.running.Wait()
	return found.Look, took
}

func TestADeadAgentCostsOneTimeout(t *testing.T) {
	for name, test := range map[string]struct {
		answers   []int
		silent    int
		leftovers int
	}{
		"alone in its group":   {[]int{0}, 1, 0},
		"among others":         {[]int{always, 0, always, always, always}, 1, 0},
		"dead after its setup": {[]int{always, 1, always}, 0, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			d := &modelDirector{vms: append(modelGroup("shop", "web", test.answers...), modelGroup("shop", "db", always)...)}
			look, took := d.look(t, Options{})
			same(t, fmt.Sprint(name, ": one timeout in ", took), took > agentTimeout && took < agentTimeout+5*time.Second, true)
			same(t, name+": users that may be left", len(look.Leftovers), test.leftovers)
			silent := slices.DeleteFunc(look.VMs, func(vm vmfacts.VM) bool { return vm.Unseen.Cause != vmfacts.SilentAgent })
			same(t, name+": silent agents", len(silent), test.silent)
			for _, vm := range silent {
				same(t, vm.Unseen.Detail, strings.Contains(vm.Unseen.Detail, "is queued to remove bosh_dnsr_"), true)
			}
		})
	}
}

func TestAnAgentThatIsOnlySlowIsSentItsCleanUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := &modelDirector{vms: modelGroup("shop", "web", always, 0, always)}
		d.vms[1].deaf = true
		d.look(t, Options{})
		same(t, "its users", len(d.vms[1].users), 0)
		same(t, "its requests", -d.vms[1].answers, 2)
	})
}

func TestNoUserIsLeftWithoutBeingNamed(t *testing.T) {
	left := 0
	for seed := range uint64(25) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			d := &modelDirector{}
			for _, group := range []string{"api", "db", "web"} {
				for i, vm := range modelGroup("shop", group, make([]int, 1+random.IntN(4))...) {
					vm.answers = []int{0, 1, 2, always, always}[random.IntN(5)]
					vm.deaf = random.IntN(4) == 0
					vm.joinsLate = i > 0 && random.IntN(4) == 0
					d.vms = append(d.vms, vm)
				}
			}
			random.Shuffle(len(d.vms), func(i, j int) { d.vms[i], d.vms[j] = d.vms[j], d.vms[i] })
			look, _ := d.look(t, Options{})
			same(t, fmt.Sprint("seed ", seed, ": too many tasks at once"), d.busiest > tasksAtOnce, false)
			for _, vm := range d.vms {
				for _, user := range vm.users {
					left++
					instance := "shop/" + vm.group + "/" + vm.id
					same(t, fmt.Sprint("seed ", seed, ": named on ", instance), namesUser(look, instance, user), true)
				}
			}
		})
	}
	same(t, "some seed left a user", left > 0, true)
}

func namesUser(look *vmfacts.Look, instance, user string) bool {
	inDetail := func(vm vmfacts.VM) bool { return vm.Instance == instance && strings.Contains(vm.Unseen.Detail, user) }
	return slices.Contains(look.Leftovers, vmfacts.Leftover{Instance: instance, User: user}) ||
		slices.ContainsFunc(look.VMs, inDetail)
}

func TestOnlyAUserThatNoRunCanStillUseIsSwept(t *testing.T) {
	temporaryUsers := []temporaryUser{
		{name: "bosh_dnsr_00000000aa", age: time.Second},
		{name: "bosh_dnsr_00000000bb", age: leaseTime + time.Minute},
		{name: "bosh_dnsr_00000000cc", age: 30 * time.Minute},
		{name: "bosh_dnsr_00000000dd", age: 30*time.Minute + time.Second},
	}
	synctest.Test(t, func(t *testing.T) {
		d := &modelDirector{vms: modelGroup("shop", "web", always)}
		for _, user := range temporaryUsers {
			d.vms[0].users = append(d.vms[0].users, user.name)
		}
		m := &member{VM: boshapi.VM{Deployment: "shop", Group: "web", ID: "web-00"}, seen: &inspection{temporaryUsers: temporaryUsers}}
		r := &look{client: newClient(d), ledger: newLedger()}
		r.cleanUp(t.Context(), m.alone(), []string{newUser()})
		same(t, "the users kept", d.vms[0].users, []string{temporaryUsers[0].name, temporaryUsers[1].name, temporaryUsers[2].name})
		same(t, "the users named", len(r.othersUsers([]*member{m})), 3)
	})
}

func TestTheFirstTaskWaitsForNoOtherDeployment(t *testing.T) {
	for calls, deployments := range map[time.Duration][]string{2: {"shop"}, 3 + 60: nil} {
		synctest.Test(t, func(t *testing.T) {
			d := &modelDirector{
				vms:     append(modelGroup("huge", "cell", always, always), modelGroup("shop", "web", always)...),
				latency: time.Second, slow: map[string]time.Duration{"huge": time.Minute},
			}
			began := time.Now()
			look, _ := d.look(t, Options{Deployments: deployments})
			same(t, "the wait for the first task", d.firstTaskAt.Sub(began), calls*time.Second)
			same(t, "VMs asked or left out", len(look.VMs)+look.LeftOut, 3)
		})
	}
}
