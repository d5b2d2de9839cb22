package director

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshapi"
)

type listedInstance struct {
	ID        string
	IPs       []string
	ExpectsVM *bool `json:"expects_vm"`
}

// DescribeInstances fills in Errand, and Addresses where the tables gave none. It creates no task, and needs a login
// that Contact has accepted. After an error, the instances not yet reached stay as they were.
func (a *API) DescribeInstances(ctx context.Context, instances []*dnsblob.Instance) error {
	ctx, cancel := context.WithTimeout(ctx, contactTimeout)
	defer cancel()
	listed := map[string]listedInstance{}
	asked := map[string]bool{}
	for _, instance := range instances {
		if !asked[instance.Deployment] {
			asked[instance.Deployment] = true
			reply, err := boshapi.Get[[]listedInstance](ctx, a, boshapi.DeploymentPath(instance.Deployment)+"/instances")
			if err != nil {
				return a.explain(ctx, err)
			}
			for _, one := range reply {
				listed[one.ID] = one
			}
		}
		listed[instance.UUID].describe(instance)
	}
	return nil
}

func (l listedInstance) describe(instance *dnsblob.Instance) {
	if l.ExpectsVM != nil && !instance.Detached {
		instance.Errand = new(!*l.ExpectsVM)
	}
	if len(instance.Addresses) > 0 {
		return
	}
	for _, ip := range l.IPs {
		instance.Addresses = append(instance.Addresses, dnsblob.Address{IP: ip})
	}
}
