package director

import (
	"context"
	"net/http"
	"time"
)

// requestTimeout is generous, since a director that is running many tasks answers slowly.
const requestTimeout = 20 * time.Second

// Call sends one request with the login: a POST of a JSON payload, or a GET if that is nil. It follows a redirect to
// a task. Whatever the director answers is returned with its status; an error means that it did not answer.
func (a *API) Call(ctx context.Context, path string, payload []byte) (status int, body []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request := a.request(a.authorized(ctx))
	var response *http.Response
	if payload == nil {
		body, response, err = request.RawGet(path, nil, nil) //nolint:bodyclose // RawGet closes it
	} else {
		asJSON := func(request *http.Request) { request.Header.Set("Content-Type", "application/json") }
		body, response, err = request.RawPost(path, payload, asJSON) //nolint:bodyclose // RawPost closes it
	}
	if response == nil {
		return 0, nil, a.explain(ctx, err)
	}
	if response.StatusCode >= http.StatusBadRequest {
		body = []byte(a.secrets.Redact(string(body)))
	}
	return response.StatusCode, body, nil
}
