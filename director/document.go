package director

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// node is a value in a config file. A scalar keeps its literal text, since a password may look like a number.
type node struct {
	text   string
	quoted bool // the scalar is a string, so JSON must quote it
	set    bool // present and not null
	fields map[string]node
	items  []node
}

// at follows keys, and returns an unset node where one is absent.
func (n node) at(keys ...string) node {
	for _, key := range keys {
		n = n.fields[key]
	}
	return n
}

// symbol drops the colon of a Ruby symbol, which a hand-edited file may use.
func (n node) symbol() string { return strings.ToLower(strings.TrimPrefix(n.text, ":")) }

// truth follows YAML 1.1, as Ruby does.
func (n node) truth() bool {
	word := n.symbol()
	return word == "true" || word == "yes" || word == "on"
}

// secrets returns the values, at any depth, whose keys name a credential.
func (n node) secrets() (values []string) {
	for key, child := range n.fields {
		isPathOrSwitch := strings.HasPrefix(child.text, "/var/vcap/") || child.text == "true" || child.text == "false"
		if containsAny(key, "password", "secret", "_key", "token") && !isPathOrSwitch {
			values = append(values, child.text)
		}
		values = append(values, child.secrets()...)
	}
	for _, item := range n.items {
		values = append(values, item.secrets()...)
	}
	return values
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func (n *node) UnmarshalJSON(raw []byte) error {
	n.set = string(raw) != "null"
	switch raw[0] {
	case '{':
		return json.Unmarshal(raw, &n.fields)
	case '[':
		return json.Unmarshal(raw, &n.items)
	case '"':
		n.quoted = true
		return json.Unmarshal(raw, &n.text)
	}
	if n.set {
		n.text = string(raw)
	}
	return nil
}

func (n node) MarshalJSON() ([]byte, error) {
	switch {
	case n.fields != nil:
		return json.Marshal(n.fields)
	case n.items != nil:
		return json.Marshal(n.items)
	case !n.set:
		return []byte("null"), nil
	case n.quoted || !json.Valid([]byte(n.text)):
		return json.Marshal(n.text)
	}
	return []byte(n.text), nil
}

// UnmarshalYAML uses the form that shares the caller's decoder, whose guards against alias loops then still apply.
func (n *node) UnmarshalYAML(decode func(any) error) error {
	n.set = true
	var scalar yamlScalar
	if err := decode(&scalar); err != nil {
		return err
	}
	switch scalar.kind {
	case yaml.MappingNode:
		return decode(&n.fields)
	case yaml.SequenceNode:
		return decode(&n.items)
	case yaml.ScalarNode, yaml.AliasNode, yaml.DocumentNode:
	}
	n.quoted = scalar.quoted
	return decode(&n.text)
}

type yamlScalar struct {
	kind   yaml.Kind
	quoted bool
}

func (s *yamlScalar) UnmarshalYAML(value *yaml.Node) error {
	if value.Tag == "!binary" { // Ruby's spelling, which would otherwise pass for the text itself
		value.Tag = "!!binary"
	}
	s.kind = value.Kind
	s.quoted = value.ShortTag() == "!!str" || value.ShortTag() == "!!binary"
	return nil
}

// parseDocument reads the JSON that BOSH renders, or else hand-edited YAML. Its errors quote nothing from the file.
func parseDocument(text []byte) (node, error) {
	if tooManyValues(text) {
		return node{}, errors.New("it is over the limit of 20,000 lines and values")
	}
	var root node
	if !tooDeep(text) {
		err := json.Unmarshal(text, &root)
		if err == nil && root.fields != nil {
			return root, nil
		}
	}
	root = node{}
	if err := yaml.Unmarshal(text, &root); err != nil {
		return node{}, yamlProblem(text, err)
	}
	if root.fields == nil {
		return node{}, errors.New("it contains no settings")
	}
	return root, nil
}

// yamlProblem says why text is not YAML. It does not pass on the library's message, which can quote a password.
func yamlProblem(text []byte, err error) error {
	if strings.Contains(err.Error(), "already defined") {
		return errors.New("it sets a key twice" + lineIn(err))
	}
	// The director could not load such a file either, and any guess at a tab's width could select another database.
	if problem := files.PasteProblem(text); problem != nil {
		return problem
	}
	return errors.New("it is neither JSON nor YAML" + lineIn(err))
}

func lineIn(err error) string {
	line := regexp.MustCompile(`line \d+`).FindString(err.Error())
	if line == "" {
		return ""
	}
	return " (" + line + ")"
}

// tooManyValues bounds memory, since each value costs hundreds of bytes however short it is.
func tooManyValues(text []byte) bool {
	const most = 20_000
	values := 0
	for _, separator := range []string{"\n", ",", "[", "{", "- "} {
		values += bytes.Count(text, []byte(separator))
	}
	return values > most
}

// tooDeep keeps absurd nesting from UnmarshalJSON, which scans its text once for each level.
func tooDeep(text []byte) bool {
	const deepest = 100
	depth := 0
	for _, char := range text {
		switch char {
		case '{', '[':
			depth++
		case '}', ']':
			depth = max(0, depth-1)
		}
		if depth > deepest {
			return true
		}
	}
	return false
}
