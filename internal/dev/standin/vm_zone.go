package standin

import (
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"
)

// vmZone is a records.json as the stand-in for bosh-dns holds it. It knows the plainest forms of name only.
type vmZone struct {
	records   []vmRecord
	links     map[string][]string // alias to names
	hosts     string              // what the agent adds to /etc/hosts
	instances string              // what the API lists
}

type vmRecord struct {
	id, group, network, deployment, domain, ip string
	index                                      string
	groupIDs                                   []string
}

// parseZone returns nil for a damaged file. Machines with the same file share the result.
func (f *Fleet) parseZone(text string) *vmZone {
	if known, found := f.zones.Load(text); found {
		return known.(*vmZone)
	}
	var file recordsFile
	if json.Unmarshal([]byte(text), &file) != nil {
		return nil
	}
	zone := &vmZone{links: map[string][]string{}}
	var hosts, instances strings.Builder
	for _, pair := range file.Records {
		fmt.Fprintln(&hosts, pair[0], pair[1])
	}
	for _, info := range file.Infos {
		r := parseRecord(file.Keys, info)
		zone.records = append(zone.records, r)
		fmt.Fprintf(&instances, `{"id":%q,"group":%q,"network":%q,"deployment":%q,"ip":%q,"domain":"%s.",`+
			`"az":"z1","index":"0","health_state":"running"}`+"\n", r.id, r.group, r.network, r.deployment, r.ip, r.domain)
	}
	for alias, targets := range file.Aliases {
		for _, target := range targets {
			zone.links[alias] = append(zone.links[alias], "q-s0.q-g"+target.GroupID+"."+target.RootDomain)
		}
	}
	zone.hosts = hosts.String()
	zone.instances = instances.String()
	f.zones.Store(text, zone)
	return zone
}

func parseRecord(keys []string, info json.RawMessage) (r vmRecord) {
	var cells []json.RawMessage
	_ = json.Unmarshal(info, &cells)
	texts := map[string]*string{
		"id": &r.id, "instance_group": &r.group, "network": &r.network, "deployment": &r.deployment,
		"domain": &r.domain, "ip": &r.ip,
	}
	for i, key := range keys[:min(len(keys), len(cells))] {
		if key == "group_ids" {
			_ = json.Unmarshal(cells[i], &r.groupIDs)
		} else if key == "instance_index" {
			r.index = string(cells[i])
		} else if into := texts[key]; into != nil {
			_ = json.Unmarshal(cells[i], into)
		}
	}
	return r
}

// resolve follows an alias one step, as bosh-dns does.
func (z *vmZone) resolve(name string, aliases map[string][]string) (addresses []string) {
	targets := []string{name}
	if own, found := aliases[name]; found {
		targets = own
	} else if linked, found := z.links[name]; found {
		targets = linked
	}
	for _, target := range targets {
		if net.ParseIP(target) != nil {
			addresses = append(addresses, target)
		}
		labels := strings.Split(target, ".")
		for _, record := range z.records {
			if record.matches(labels) {
				addresses = append(addresses, record.ip)
			}
		}
	}
	return addresses
}

func (r vmRecord) matches(labels []string) bool {
	fits := func(label, value string) bool { return label == value || label == "*" }
	isQuery := strings.HasPrefix(labels[0], "q-s") || strings.HasPrefix(labels[0], "q-i"+r.index+"s")
	if !fits(labels[0], r.id) && !isQuery || labels[len(labels)-1] != r.domain {
		return false
	}
	if len(labels) == 3 {
		return slices.Contains(r.groupIDs, strings.TrimPrefix(labels[1], "q-g"))
	}
	return len(labels) == 5 && fits(labels[1], r.group) && fits(labels[2], r.network) && fits(labels[3], r.deployment)
}
