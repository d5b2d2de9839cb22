package trace

import (
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
)

// view is a VM that has one zone.
type view struct {
	zone   *dnsblob.Zone
	index  *boshdns.Index
	server *boshdns.Server
}

func newView(zone *dnsblob.Zone, jobs boshdns.Config) view {
	records := make([]*boshdns.Record, len(zone.Entries))
	for i := range zone.Entries {
		records[i] = (*boshdns.Record)(&zone.Entries[i])
	}
	links := make([]boshdns.LinkAlias, len(zone.Aliases))
	for i, alias := range zone.Aliases {
		links[i] = boshdns.LinkAlias(alias)
	}
	return view{zone: zone, index: boshdns.NewIndex(records, links)}.with(jobs)
}

func (v view) with(jobs boshdns.Config) view {
	v.server = v.index.Server(jobs)
	return v
}

// resolve answers from /etc/hosts first, as a VM does.
func (v view) resolve(name string) boshdns.Answer {
	addresses := v.byIndex(name)
	if len(addresses) == 0 {
		return v.server.Resolve(name)
	}
	answer := boshdns.Answer{Route: boshdns.ToRecords, Code: boshdns.NoError, Addresses: addresses}
	answer.Records = v.server.Resolve("q-i" + name).Records
	return answer
}

// byIndex gives the names that the agent writes to /etc/hosts and that bosh-dns does not serve.
func (v view) byIndex(name string) (addresses []string) {
	if !startsWithIndex(name) {
		return nil
	}
	for _, host := range v.zone.Indexed {
		if strings.EqualFold(host.Name, name) {
			addresses = append(addresses, boshdns.Address(host.IP))
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

func startsWithIndex(name string) bool {
	first, _, _ := strings.Cut(name, ".")
	return first != "" && strings.Trim(first, "0123456789") == ""
}

func isUnder(name, domain string) bool {
	return domain != "" && strings.HasSuffix(name, "."+canonical(domain))
}
