package fleet

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshapi"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

const listsAtOnce = 4

// inventory is some deployments, in order, with their VMs.
type inventory struct {
	deployments []string
	members     []*member
}

// listing is the director's VMs, as they are being listed. It creates no task. Each function waits for its result.
type listing struct {
	// named has only the deployments of -d, so that a look at those waits for no other.
	named func() (inventory, error)
	// all has every deployment that the login may see.
	all func() (inventory, error)
}

func startListing(ctx context.Context, api boshapi.API, names []string) listing {
	lists := map[string]func() ([]*member, error){}
	for _, name := range names {
		lists[name] = inBackground(func() ([]*member, error) { return listMembers(ctx, api, name) })
	}
	// Each deployment is listed once, so that the VMs left out are counted against the very list that was chosen from.
	list := func(deployment string) ([]*member, error) {
		if await, isNamed := lists[deployment]; isNamed {
			return await()
		}
		return listMembers(ctx, api, deployment)
	}
	return listing{
		named: inBackground(func() (inventory, error) { return listEach(names, list) }),
		all: inBackground(func() (inventory, error) {
			deployments, err := boshapi.Deployments(ctx, api)
			if err != nil {
				return inventory{}, notListed(err)
			}
			return listEach(deployments, list)
		}),
	}
}

// inBackground starts the work, and returns a function that waits for its result.
func inBackground[T any](work func() (T, error)) func() (T, error) {
	var result T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = work()
	}()
	return func() (T, error) {
		<-done
		return result, err
	}
}

func listEach(deployments []string, list func(deployment string) ([]*member, error)) (inventory, error) {
	deployments = slices.Compact(slices.Sorted(slices.Values(deployments)))
	each := make([][]*member, len(deployments))
	var calls errgroup.Group
	calls.SetLimit(listsAtOnce)
	for i, deployment := range deployments {
		calls.Go(func() (err error) {
			each[i], err = list(deployment)
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		return inventory{}, notListed(err)
	}
	return inventory{deployments: deployments, members: slices.Concat(each...)}, nil
}

func notListed(err error) error {
	return fault.Wrap(err, fault.Failed, "The director did not list its VMs: "+tidy(err.Error())+".",
		"Check that `bosh vms` works with the same login.")
}

// eachHasVMs is false if a deployment may not exist at all.
func (v inventory) eachHasVMs() bool {
	having := map[string]bool{}
	for _, m := range v.members {
		having[m.Deployment] = true
	}
	return len(having) > 0 && len(having) == len(v.deployments)
}

func listMembers(ctx context.Context, api boshapi.API, deployment string) ([]*member, error) {
	listed, err := boshapi.VMsOf(ctx, api, deployment)
	if err != nil {
		return nil, err
	}
	var members []*member
	sizes := map[string]int{}
	for _, vm := range listed {
		if vm.InService() {
			members = append(members, &member{VM: vm})
			sizes[vm.Group]++
		}
	}
	for _, m := range members {
		m.groupSize = sizes[m.Group]
	}
	return members, nil
}
