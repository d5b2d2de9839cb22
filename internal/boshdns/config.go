package boshdns

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Config is what a VM's jobs tell its bosh-dns.
type Config struct {
	// AliasFiles are in the order of their paths, since the first definition of an alias wins.
	AliasFiles []AliasFile
	Handlers   []Handler
	// Upchecks are the names by which bosh-dns checks itself. Nil means the stock one.
	Upchecks []string
}

// AliasFile is one job's dns/aliases.json.
type AliasFile struct {
	// Source names the file in explanations.
	Source  string
	Targets map[string][]string
}

// Handler is an entry of a job's dns/handlers.json: a domain that bosh-dns hands to another server.
type Handler struct {
	Domain string        `json:"domain"`
	Source HandlerSource `json:"source"`
}

// HandlerSource is where a handler sends its queries.
type HandlerSource struct {
	Type      string   `json:"type"` // http, dns or deny
	URL       string   `json:"url,omitempty"`
	Recursors []string `json:"recursors,omitempty"`
	Response  string   `json:"response,omitempty"`
}

// The faults in well-shaped JSON for which bosh-dns refuses a file.
var (
	ErrUnnamedAlias = errors.New("an alias in it has an empty name")
	ErrNoSource     = errors.New("has no usable source")
)

// ParseAliasFile fails for the files that keep bosh-dns from starting.
func ParseAliasFile(source string, text []byte) (AliasFile, error) {
	file := AliasFile{Source: source}
	if err := json.Unmarshal(text, &file.Targets); err != nil {
		return AliasFile{}, err
	}
	if _, unnamed := file.Targets[""]; unnamed {
		return AliasFile{}, ErrUnnamedAlias
	}
	return file, nil
}

// ParseHandlers fails for the files that keep bosh-dns from starting.
func ParseHandlers(text []byte) ([]Handler, error) {
	var handlers []Handler
	if err := json.Unmarshal(text, &handlers); err != nil {
		return nil, err
	}
	for _, handler := range handlers {
		if !handler.Source.complete() {
			return nil, fmt.Errorf("the handler for %q %w", handler.Domain, ErrNoSource)
		}
	}
	return handlers, nil
}

func (s HandlerSource) complete() bool {
	switch s.Type {
	case "http":
		return s.URL != ""
	case "dns":
		return len(s.Recursors) > 0
	case "deny":
		return s.Response == "" || s.Response == string(NXDomain) || s.Response == string(Refused)
	}
	return false
}
