package boshapi

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	callsAtOnce     = 4
	deploymentNames = "/deployments?exclude_configs=true&exclude_releases=true&exclude_stemcells=true"
)

var compilationGroup = regexp.MustCompile(`^compilation-[0-9a-f-]{36}$`)

// VM is one that the API lists.
type VM struct {
	Deployment string `json:"-"`
	Group      string `json:"job"`
	ID         string `json:"id"` // of its instance
	Index      int    `json:"index"`
	AgentID    string `json:"agent_id"`
	Active     *bool  `json:"active"` // older directors list only active VMs, and do not say so
}

// InService reports whether it is the active VM of an instance, and is not there to compile.
func (vm VM) InService() bool {
	return (vm.Active == nil || *vm.Active) && vm.ID != "" && vm.Group != "" && !compilationGroup.MatchString(vm.Group)
}

// Deployments returns the names of those that the login may see, in order.
func Deployments(ctx context.Context, api API) (names []string, err error) {
	listed, err := Get[[]struct{ Name string }](ctx, api, deploymentNames)
	for _, deployment := range listed {
		names = append(names, deployment.Name)
	}
	slices.Sort(names)
	return names, err
}

// AllVMs returns every deployment and VM that the login may see, in order.
func AllVMs(ctx context.Context, api API) (deployments []string, vms []VM, err error) {
	deployments, err = Deployments(ctx, api)
	if err != nil {
		return nil, nil, err
	}
	each := make([][]VM, len(deployments))
	var calls errgroup.Group
	calls.SetLimit(callsAtOnce)
	for i, deployment := range deployments {
		calls.Go(func() (err error) {
			each[i], err = VMsOf(ctx, api, deployment)
			return err
		})
	}
	if err := calls.Wait(); err != nil {
		return nil, nil, err
	}
	return deployments, slices.Concat(each...), nil
}

// VMsOf returns a deployment's VMs, by group and index. One that has just been deleted has none.
func VMsOf(ctx context.Context, api API, deployment string) ([]VM, error) {
	vms, err := Get[[]VM](ctx, api, DeploymentPath(deployment)+"/vms")
	refusal, _ := errors.AsType[*Refusal](err)
	deleted := refusal != nil && refusal.Code == CodeNoDeployment
	if err != nil && !deleted {
		return nil, err
	}
	for i := range vms {
		vms[i].Deployment = deployment
	}
	slices.SortFunc(vms, func(a, b VM) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Index, b.Index), cmp.Compare(a.ID, b.ID))
	})
	return vms, nil
}
