package director

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshapi"
)

// These calls need a login that Contact has accepted.

const (
	// The director itself takes 10 s to give up on a blob.
	blobTimeout = 13 * time.Second
	// It takes 15 s to give up on an agent, and calls only so many at once.
	agentsTimeout = 45 * time.Second
)

// AgentIDs lists the agents of every deployment that the login may see. It creates no task.
func (a *API) AgentIDs(ctx context.Context) (agents []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, contactTimeout)
	defer cancel()
	_, vms, err := boshapi.AllVMs(ctx, a)
	if err != nil {
		return nil, a.explain(ctx, err)
	}
	for _, vm := range vms {
		agents = append(agents, vm.AgentID)
	}
	return agents, nil
}

// Unresponsive has the director call each agent of a deployment. This creates a task.
func (a *API) Unresponsive(ctx context.Context, deployment string) (troubles []Trouble, err error) {
	ctx, cancel := context.WithTimeout(ctx, agentsTimeout)
	defer cancel()
	vms, err := a.client(ctx).DeploymentVMInfos(url.PathEscape(deployment))
	if err != nil {
		return nil, a.explain(ctx, err)
	}
	for _, vm := range vms {
		if vm.ProcessState == "unresponsive agent" {
			troubles = append(troubles, Trouble{vm.AgentID, "The director reports an unresponsive agent."})
		}
	}
	return troubles, nil
}

// Blob downloads a blobstore object, whatever the provider. It needs an admin.
func (a *API) Blob(ctx context.Context, id string) ([]byte, error) {
	if err := checkBlobID(id); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, blobTimeout)
	defer cancel()
	//nolint:bodyclose // RawGet closes it
	body, response, err := a.request(a.authorized(ctx)).RawGet("/resources/"+id, nil, nil)
	var failure struct{ Code int }
	switch {
	case err != nil && response != nil && json.Unmarshal(body, &failure) == nil && failure.Code == 100002:
		return nil, ErrBlobMissing
	case err != nil:
		return nil, a.explain(ctx, err)
	case len(bytes.TrimSpace(body)) == 0:
		return nil, errors.New("the reply was empty, as it is when nginx is bypassed")
	}
	return body, nil
}

// Event is an entry for `bosh events`.
type Event struct {
	Action     string       `json:"action"`
	ObjectType string       `json:"object_type"`
	ObjectName string       `json:"object_name"`
	Context    EventContext `json:"context"`
}

// EventContext says what a repair did.
type EventContext struct {
	Rows    string `json:"rows,omitempty"`
	Steps   string `json:"steps,omitempty"`
	VMs     string `json:"vms,omitempty"`
	Verdict string `json:"verdict,omitempty"`
	Reason  string `json:"reason,omitempty"`
}

// PostEvent needs an admin. The director drops the event silently unless record_events is on.
func (a *API) PostEvent(ctx context.Context, event Event) error {
	ctx, cancel := context.WithTimeout(ctx, contactTimeout)
	defer cancel()
	payload, err := json.Marshal(event)
	if err != nil {
		return err
	}
	asJSON := func(request *http.Request) { request.Header.Set("Content-Type", "application/json") }
	//nolint:bodyclose // RawPost closes it
	if _, _, err := a.request(a.authorized(ctx)).RawPost("/events", payload, asJSON); err != nil {
		return a.explain(ctx, err)
	}
	return nil
}
