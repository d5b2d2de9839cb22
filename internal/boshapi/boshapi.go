// Package boshapi reads the lists that a director's API gives. None of them creates a task.
package boshapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// The director's error codes.
const (
	CodeScopeMissing = 600000
	CodeNoDeployment = 70000
)

// API is the director's API, logged in. See director.API.Call.
type API interface {
	Call(ctx context.Context, path string, payload []byte) (status int, body []byte, err error)
}

// Refusal is an answer by which the director turned a request down, so that no task came of it.
type Refusal struct {
	Status      int `json:"-"`
	Code        int
	Description string
}

func (r *Refusal) Error() string { return fmt.Sprintf("%s (HTTP %d)", r.Description, r.Status) }

// Request posts the payload, or makes a GET if that is nil, and decodes the reply.
func Request[T any](ctx context.Context, api API, path string, payload []byte) (value T, err error) {
	status, body, err := api.Call(ctx, path, payload)
	if err != nil {
		return value, err
	}
	if status >= http.StatusBadRequest {
		refusal := &Refusal{Status: status}
		_ = json.Unmarshal(body, refusal) // nginx and a failed login answer in plain text
		said := strings.Fields(cmp.Or(refusal.Description, string(body)))
		refusal.Description = words.Clip(strings.Join(said, " "))
		return value, refusal
	}
	if err := json.Unmarshal(body, &value); err != nil {
		return value, fmt.Errorf("the reply to %s was not understood: %w", path, err)
	}
	return value, nil
}

// Get is Request with no payload.
func Get[T any](ctx context.Context, api API, path string) (T, error) {
	return Request[T](ctx, api, path, nil)
}

// DeploymentPath returns the path under which a deployment's calls are.
func DeploymentPath(name string) string { return "/deployments/" + url.PathEscape(name) }
