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

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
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
