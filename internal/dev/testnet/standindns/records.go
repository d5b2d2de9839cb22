package standindns

import (
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
)

// instance has the keys of /instances, in their order.
type instance struct {
	ID         string `json:"id"`
	Group      string `json:"group"`
	Network    string `json:"network"`
	Deployment string `json:"deployment"`
	IP         string `json:"ip"`
	Domain     string `json:"domain"`
	AZ         string `json:"az"`
	Index      string `json:"index"`
	Health     string `json:"health_state"`

	number   string
	groupIDs []string
}

type records struct {
	version   int
	instances []instance
}

func readRecords(name string) (records, error) {
	file, err := readJSON[struct {
		Version int
		Keys    []string            `json:"record_keys"`
		Infos   [][]json.RawMessage `json:"record_infos"`
	}](name)
	if err != nil {
		return records{}, err
	}
	read := records{version: file.Version}
	for _, info := range file.Infos {
		field := func(key string) string {
			if at := slices.Index(file.Keys, key); at >= 0 && at < len(info) {
				return strings.Trim(string(info[at]), `"`)
			}
			return ""
		}
		i := instance{
			ID: field("id"), Group: field("instance_group"), Network: field("network"), Deployment: field("deployment"),
			IP: field("ip"), Domain: field("domain") + ".", AZ: field("az"), Index: field("instance_index"),
			number: field("num_id"),
		}
		_ = json.Unmarshal([]byte(field("group_ids")), &i.groupIDs)
		read.instances = append(read.instances, i)
	}
	return read, nil
}

func (r records) domains() (domains []string) {
	for _, i := range r.instances {
		if !slices.Contains(domains, i.Domain) {
			domains = append(domains, i.Domain)
		}
	}
	return domains
}

// malformed reports whether a name is in one of the domains, with a number of labels that no query has.
func (r records) malformed(name string) bool {
	return slices.ContainsFunc(r.domains(), func(domain string) bool {
		stem, inDomain := strings.CutSuffix(name, "."+domain)
		labels := strings.Count(stem, ".") + 1
		return inDomain && labels != 2 && labels != 4
	})
}

var filterTerm = regexp.MustCompile(`([a-z])([0-9]+)`)

// filter returns the values that a label such as q-s3i0 gives for one letter.
func filter(label, letter string) (values []string) {
	terms, isQuery := strings.CutPrefix(label, "q-")
	for _, term := range filterTerm.FindAllStringSubmatch(terms, -1) {
		if isQuery && term[1] == letter {
			values = append(values, term[2])
		}
	}
	return values
}

func (i instance) matches(name string) bool {
	stem, inDomain := strings.CutSuffix(name, "."+i.Domain)
	labels := strings.Split(stem, ".")
	allows := func(letter, value string) bool {
		values := filter(labels[0], letter)
		return values == nil || slices.Contains(values, value)
	}
	chosen := labels[0] == i.ID || strings.HasPrefix(labels[0], "q-") && allows("i", i.Index) && allows("m", i.number)
	if !inDomain || !chosen {
		return false
	}
	if len(labels) == 2 {
		return slices.ContainsFunc(filter(labels[1], "g"), func(id string) bool { return slices.Contains(i.groupIDs, id) })
	}
	matched, _ := path.Match(path.Join(labels[1:]...), path.Join(i.Group, i.Network, i.Deployment))
	return matched
}
