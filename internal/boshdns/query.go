package boshdns

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

const agentDomain = "bosh-agent-id."

var (
	filterSyntax  = regexp.MustCompile(`([aimnsy])([0-9]+)`)
	groupIDSyntax = regexp.MustCompile(`^q-g([0-9]+)$`)
)

// Health is which instances a name asks for, spelled as in a query.
type Health string

// Only Unhealthy and Healthy can leave an answer empty.
const (
	Default   Health = "s0" // the healthy ones, or all when none is
	Unhealthy Health = "s1"
	Healthy   Health = "s3"
	All       Health = "s4"
)

func healthByName(filter string) Health {
	switch filter {
	case "unhealthy":
		return Unhealthy
	case "healthy":
		return Healthy
	case "all":
		return All
	}
	return Default
}

// query is what a name asks of a record. An empty part asks nothing.
type query struct {
	uuid, agentID, groupID     string
	group, network, deployment string // these may start or end with "*"
	domain                     string
	// Filters with the same letter are alternatives.
	azIDs, indexes, instanceIDs, networkIDs []string
	health                                  Health
}

// flaw is why bosh-dns answers FORMERR to a name. It is empty for a name that is well formed.
type flaw string

const (
	noDot      flaw = "bosh-dns takes no IPv6 address as a target"
	labelCount flaw = "a name under the root domain needs two or four labels before that domain"
	noFilter   flaw = `a first label that starts with "q-" needs a filter, as in q-s0`
)

func parseQuery(name string, domains []string) (query, flaw) {
	first, rest, hasDot := strings.Cut(name, ".")
	if !hasDot {
		return query{}, noDot
	}
	if rest == agentDomain {
		return query{agentID: first}, ""
	}
	// bosh-dns does not look for a dot before the domain, so "a.kibosh" counts as under "bosh".
	at := slices.IndexFunc(domains, func(domain string) bool { return strings.HasSuffix(name, domain) })
	if at < 0 {
		return query{uuid: first}, ""
	}
	q := query{domain: domains[at]}
	labels := strings.Split(strings.TrimSuffix(rest, "."+q.domain), ".")
	switch len(labels) {
	case 1:
	case 3:
		q.group, q.network, q.deployment = labels[0], labels[1], labels[2]
	default:
		return query{}, labelCount
	}
	if id := groupIDSyntax.FindStringSubmatch(labels[0]); id != nil {
		q.groupID = id[1]
	}
	filters, isQuery := strings.CutPrefix(first, "q-")
	if !isQuery {
		q.uuid = first
		return q, ""
	}
	return q.withFilters(filters)
}

func (q query) withFilters(text string) (query, flaw) {
	filters := filterSyntax.FindAllStringSubmatch(text, -1)
	if filters == nil {
		return query{}, noFilter
	}
	for _, filter := range filters {
		switch value := filter[2]; filter[1] {
		case "a":
			q.azIDs = append(q.azIDs, value)
		case "i":
			q.indexes = append(q.indexes, value)
		case "m":
			q.instanceIDs = append(q.instanceIDs, value)
		case "n":
			q.networkIDs = append(q.networkIDs, value)
		case "s":
			if q.health == "" {
				q.health = Health(filter[0])
			}
		}
	}
	return q, ""
}

// matches keeps the record's letter case, as bosh-dns does. It drops a record that has no domain.
func (q query) matches(r *Record) bool {
	return r.Domain != "" &&
		(q.domain == "" || plain(q.domain) == plain(r.Domain)) &&
		(q.uuid == "" || q.uuid == r.UUID) &&
		(q.agentID == "" || q.agentID == r.AgentID) &&
		(q.groupID == "" || slices.Contains(r.GroupIDs, q.groupID)) &&
		glob(q.group, r.Group) && glob(q.network, r.Network) && glob(q.deployment, r.Deployment) &&
		among(q.azIDs, r.AZID) && among(q.indexes, r.Index) &&
		among(q.instanceIDs, r.InstanceID) && among(q.networkIDs, r.NetworkID)
}

func among(wanted []string, value string) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

// glob honours one "*", at the start or the end.
func glob(pattern, label string) bool {
	if suffix, found := strings.CutPrefix(pattern, "*"); found {
		return strings.HasSuffix(label, suffix)
	}
	if prefix, found := strings.CutSuffix(pattern, "*"); found {
		return strings.HasPrefix(label, prefix)
	}
	return pattern == "" || pattern == label
}

// field is something that records are indexed by.
type field int

const (
	byUUID field = iota
	byAgentID
	byInstanceID
	byGroupID
	byDeployment
	byGroup
)

func (f field) of(r *Record) []string {
	switch f {
	case byUUID:
		return []string{r.UUID}
	case byAgentID:
		return []string{r.AgentID}
	case byInstanceID:
		return []string{r.InstanceID}
	case byGroupID:
		return r.GroupIDs
	case byDeployment:
		return []string{r.Deployment}
	case byGroup:
	}
	return []string{r.Group}
}

// narrowest returns the part of the query that is likely to leave the fewest records to look at.
func (q query) narrowest() (f field, value string, found bool) {
	exact := func(pattern string) bool { return pattern != "" && !strings.Contains(pattern, "*") }
	switch {
	case q.uuid != "":
		return byUUID, q.uuid, true
	case q.agentID != "":
		return byAgentID, q.agentID, true
	case len(q.instanceIDs) == 1:
		return byInstanceID, q.instanceIDs[0], true
	case q.groupID != "":
		return byGroupID, q.groupID, true
	case exact(q.deployment):
		return byDeployment, q.deployment, true
	case exact(q.group):
		return byGroup, q.group, true
	}
	return 0, "", false
}

// matching yields the positions of the records that q matches.
func (x *Index) matching(q query) iter.Seq[int] {
	return func(yield func(int) bool) {
		f, value, narrowed := q.narrowest()
		if !narrowed {
			for at := range x.records {
				if q.matches(x.records[at]) && !yield(at) {
					return
				}
			}
			return
		}
		for _, at := range x.with(f, value) {
			if q.matches(x.records[at]) && !yield(at) {
				return
			}
		}
	}
}
