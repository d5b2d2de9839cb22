// Package zone is the names in a blob or in a VM's records.json, and the differences between two sets of them.
//
// Package dnsblob offers these types to outsiders, so every exported field and method is promised.
package zone

// Zone is the names in a blob, in a VM's records.json or in the tables.
type Zone struct {
	Version int64   `json:"version"`
	Entries []Entry `json:"entries"`
	Aliases []Alias `json:"aliases"`
	// Indexed holds the names that start with an instance's index, which exist only with include_index.
	Indexed []Host `json:"indexed"`
}

// Entry is one instance on one network. The ids are what short names such as q-s0.q-g7.bosh refer to.
type Entry struct {
	UUID       string   `json:"uuid"`
	Group      string   `json:"group"`
	Network    string   `json:"network"`
	Deployment string   `json:"deployment"`
	Domain     string   `json:"domain"`
	IP         string   `json:"ip"`
	AgentID    string   `json:"agent_id,omitempty"`
	Index      string   `json:"index,omitempty"`
	InstanceID string   `json:"instance_id,omitempty"`
	AZID       string   `json:"az_id,omitempty"`
	NetworkID  string   `json:"network_id,omitempty"`
	GroupIDs   []string `json:"group_ids,omitempty"`
}

// Name returns the instance's DNS name.
func (e Entry) Name() string { return e.NameFor(e.UUID) }

// NameFor returns the entry's name with another first label.
func (e Entry) NameFor(label string) string {
	return label + "." + e.Group + "." + e.Network + "." + e.Deployment + "." + e.Domain
}

// Host is a name with one of its addresses.
type Host struct {
	Name string `json:"name"`
	IP   string `json:"ip"`
}

// Alias points a name at a link's group (since v269), or else at another name.
type Alias struct {
	Name    string `json:"name" db:"name"`
	GroupID string `json:"group_id,omitempty" db:"group_id"`
	Target  string `json:"target,omitempty"`
	// Placeholder is "uuid" when the "_" in Name stands for an instance of the group.
	Placeholder string `json:"placeholder,omitempty" db:"placeholder"`
	// HealthFilter is "healthy", "unhealthy" or "all" when the alias asks for other than the usual instances.
	HealthFilter string `json:"health_filter,omitempty" db:"health_filter"`
	// RootDomain is where the group is looked up. Empty means the domain of the records.
	RootDomain string `json:"root_domain,omitempty"`
}

// State says what came of reading a blob or a file.
type State string

// A failure to look is Unread, never Missing.
const (
	Unread  State = "unread"
	Missing State = "missing"
	Corrupt State = "corrupt"
	Read    State = "read"
)

// Held is a version that VMs are known to hold, or a file of theirs that cannot be used.
type Held struct {
	// Holders are instances, as GROUP/UUID or DEPLOYMENT/GROUP/UUID, or the paths of files that name no VM.
	Holders []string `json:"holders"`
	Version int64    `json:"version"`
	// Zone is nil when only the number is known.
	Zone *Zone `json:"zone"`
	// State is Missing or Corrupt for a file that holds no names, and otherwise empty. A corrupt one
	// has a Version if an agent can still read that.
	State State `json:"state,omitempty"`
	// Detail says what is wrong with a corrupt file, as in "it is cut short".
	Detail string `json:"detail,omitempty"`
}
