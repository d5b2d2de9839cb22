package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const sameDirector = "Point --environment and the database at the same director."

func (w *watch) judgeAPI(ctx context.Context) (Evidence, error) {
	s := w.session
	switch contact := s.Contact; {
	case s.API == nil:
		return Evidence{Rule: RuleAPI, Status: NotUsed, Detail: "No API was named or found."}, nil
	case contact.Problem != "" && s.API.Named:
		return Evidence{RuleAPI, Unseen, s.APITrouble(), "Check the address and --ca-cert, then run `bosh-dns-repair verify --probe`."}, nil
	case contact.Problem != "":
		return Evidence{Rule: RuleAPI, Status: NotUsed, Detail: s.APITrouble()}, nil
	case s.APIIsForeign():
		return Evidence{RuleAPI, Broken, s.APITrouble(), sameDirector}, nil
	case contact.LocalDNS != nil && !*contact.LocalDNS:
		return Evidence{RuleAPI, Broken, "The API says that local DNS is off.", "Set director.local_dns.enabled and redeploy the director."}, nil
	}
	seen := Evidence{Rule: RuleAPI, Status: Held, Detail: "It answers with the database's UUID, and has local DNS on."}
	if s.Contact.LocalDNS == nil {
		seen.Detail = "It answers with the database's UUID. This release does not say whether local DNS is on."
	}
	if s.LoggedIn() {
		return w.compareVMs(ctx, seen)
	}
	if trouble := s.APITrouble(); trouble != "" {
		seen.Detail += " " + trouble
	}
	return seen, nil
}

// compareVMs catches a restored copy of the database, which has the live director's UUID.
func (w *watch) compareVMs(ctx context.Context, seen Evidence) (Evidence, error) {
	listed, listErr := w.session.API.AgentIDs(ctx)
	if listErr != nil {
		seen.Detail += " Its VMs could not be listed: " + listErr.Error() + "."
		return seen, nil //nolint:nilerr // it is reported in the evidence
	}
	after, err := w.session.Store.Sight(ctx)
	if err != nil {
		return seen, err
	}
	// Looking on both sides of the call allows for VMs made or deleted meanwhile.
	known := agentSet{"": true}
	for _, snapshot := range []*dnsblob.Snapshot{w.tables.snapshot, after.Snapshot} {
		for _, instance := range snapshot.Instances {
			for _, vm := range instance.VMs {
				known[vm.AgentID] = true
			}
		}
	}
	if unknown := slices.DeleteFunc(slices.Clone(listed), func(agent string) bool { return known[agent] }); len(unknown) > 0 {
		return Evidence{RuleAPI, Broken, fmt.Sprintf("The API lists %s that the database lacks (%s), so the database may be a copy.",
			words.Count(len(unknown), "VM"), words.List(unknown)), sameDirector}, nil
	}
	seen.Detail += fmt.Sprintf(" It lists %s, and the database has each one.", words.Count(len(listed), "VM"))
	return seen, nil
}

// explainStragglers has the director call the agents only under --probe, because that creates a task.
func (w *watch) explainStragglers(ctx context.Context) []Straggler {
	const mostDeployments = 3
	stragglers, reasons := append([]Straggler{}, w.fleet.stragglers...), w.pulse.troubles
	var asked []string
	for i := range stragglers {
		vm := &stragglers[i]
		if reasons[vm.AgentID] == "" && w.Probe && w.session.LoggedIn() && len(asked) < mostDeployments && !slices.Contains(asked, vm.deployment) {
			asked = append(asked, vm.deployment)
			w.Progress("Asking the director about the agents of " + vm.deployment)
			troubles, _ := w.session.API.Unresponsive(ctx, vm.deployment) // a failure leaves the general reason
			for _, trouble := range troubles {
				reasons[trouble.AgentID] = trouble.Why
			}
		}
		general := "No reason was seen. Try `bosh vms`, and the agent's log on the VM."
		if w.pulse.tick == "" {
			general = "No tick of sync-dns was seen."
		}
		vm.Why = cmp.Or(reasons[vm.AgentID], general)
	}
	return stragglers
}
