package vmfacts

// Status is how a query ended: a DNS response code such as NXDOMAIN, or one of the constants.
type Status string

// The endings that decisions turn on. The empty Status means that the query was not made.
const (
	NoError  Status = "NOERROR"
	NXDomain Status = "NXDOMAIN"
	NoReply  Status = "NO-REPLY"
	NotFound Status = "NOT-FOUND" // the system's resolver gives no more detail
)

// Denies reports whether the server replied that the name has no address. Any other failure is the server's own.
func (s Status) Denies() bool { return s == NoError || s == NXDomain || s == NotFound }

// InWords continues a count of queries.
func (s Status) InWords() string {
	switch s {
	case NoReply:
		return "with no reply"
	case NoError:
		return "with no address"
	case NotFound:
		return "not found"
	case NXDomain:
	}
	return string(s)
}

// Answer sums up the replies to the A and AAAA queries for a name.
type Answer struct {
	Status    Status   `json:"status"`
	Addresses []string `json:"addresses"` // sorted
}

// Lookup is one name on one VM.
type Lookup struct {
	Name    string `json:"name"`
	BoshDNS Answer `json:"bosh_dns"`
	System  Answer `json:"system"`
	// Path runs from the program to the source. Older snapshots have none.
	Path []Probe `json:"path,omitempty"`
	// FoundAs is the name under a search domain that the system's resolver answered for, if it said so.
	FoundAs string `json:"found_as,omitempty"`
}

// Hop is a place on the path of a lookup.
type Hop string

// The hops, from the program to the source.
const (
	HopContainer Hop = "container"
	HopHosts     Hop = "hosts"
	HopSystem    Hop = "system"
	HopResolved  Hop = "systemd-resolved"
	HopBoshDNS   Hop = "bosh-dns"
	HopHandler   Hop = "handler"
	HopUpstream  Hop = "upstream"
)

// Probe is what came of asking one hop for one name, several times.
type Probe struct {
	Hop    Hop    `json:"hop"`
	Server string `json:"server"`
	// Container names the one that asked, for the hop container.
	Container string `json:"container,omitempty"`
	Asked     int    `json:"asked"`
	// Answered counts the replies that had an address, and Failures the other queries.
	Answered  int       `json:"answered"`
	Addresses []string  `json:"addresses"` // of all replies, sorted
	Failures  []Failure `json:"failures,omitempty"`
	// Slow counts the replies that took a second or more, or four from the system's resolver.
	Slow int `json:"slow,omitempty"`
	// Varied is set when not every answer had the same addresses.
	Varied bool `json:"varied,omitempty"`
	// Unreachable is set when a query could not even be delivered, as to a closed port.
	Unreachable bool `json:"unreachable,omitempty"`
	// NotAsked says why Asked is 0.
	NotAsked string `json:"not_asked,omitempty"`
}

// Failure is the queries that ended in one way, without an address.
type Failure struct {
	Status Status `json:"status"`
	Count  int    `json:"count"`
}

// Count returns how many queries ended in a way that matches.
func (p Probe) Count(matches func(Status) bool) (n int) {
	for _, failure := range p.Failures {
		if matches(failure.Status) {
			n += failure.Count
		}
	}
	return n
}

// Lost counts the queries that got no reply.
func (p Probe) Lost() int { return p.Count(func(status Status) bool { return status == NoReply }) }

// Summary is the best of the replies.
func (p Probe) Summary() (answer Answer) {
	if p.Answered > 0 {
		return Answer{Status: NoError, Addresses: p.Addresses}
	}
	for _, failure := range p.Failures {
		if answer.Status == "" || answer.Status == NoReply {
			answer.Status = failure.Status
		}
	}
	return answer
}
