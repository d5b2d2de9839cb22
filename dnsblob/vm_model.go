package dnsblob

import (
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// vmModels works out what each VM's bosh-dns should answer. VMs share what they have in common.
type vmModels struct {
	zones   map[string]*Zone // by instance
	latest  *Zone            // the director's blob, or else the newest file seen
	indexes map[*Zone]*boshdns.Index
	aliases map[vmfacts.AliasFile]parsedAliases
	look    *vmfacts.Look
}

type parsedAliases struct {
	file boshdns.AliasFile
	err  error
}

func (s *Snapshot) vmModels() *vmModels {
	m := &vmModels{
		zones:   map[string]*Zone{},
		latest:  s.Content.Zone,
		look:    s.VMs,
		indexes: map[*Zone]*boshdns.Index{},
		aliases: map[vmfacts.AliasFile]parsedAliases{},
	}
	for _, held := range s.Held {
		for _, holder := range held.Holders {
			m.zones[holder] = held.Zone
		}
		if s.Content.Zone == nil && held.Zone != nil && (m.latest == nil || held.Version > m.latest.Version) {
			m.latest = held.Zone
		}
	}
	return m
}

// own is the VM's bosh-dns, were it to load the VM's files now.
func (m *vmModels) own(vm *vmfacts.VM) *boshdns.Server { return m.server(vm, m.zones[vm.Instance]) }

// due is the records that the VM should answer from: the latest, unless its own are later still.
func (m *vmModels) due(vm *vmfacts.VM) *Zone {
	own := m.zones[vm.Instance]
	if own != nil && (m.latest == nil || own.Version > m.latest.Version) {
		return own
	}
	return m.latest
}

func (m *vmModels) server(vm *vmfacts.VM, zone *Zone) *boshdns.Server {
	var config boshdns.Config
	if job := vm.BoshDNS; job != nil {
		for _, file := range job.AliasFiles {
			config.AliasFiles = append(config.AliasFiles, m.parse(file).file)
		}
		for _, handler := range job.Handlers {
			source := boshdns.HandlerSource{Type: handler.Type}
			config.Handlers = append(config.Handlers, boshdns.Handler{Domain: handler.Domain, Source: source})
		}
	}
	return m.index(zone).Server(config)
}

func (m *vmModels) index(zone *Zone) *boshdns.Index {
	if m.indexes[zone] == nil {
		m.indexes[zone] = boshdns.IndexOf(zone)
	}
	return m.indexes[zone]
}

func (m *vmModels) parse(file vmfacts.AliasFile) parsedAliases {
	parsed, known := m.aliases[file]
	if !known {
		parsed.file, parsed.err = boshdns.ParseAliasFile(file.Path, []byte(file.Text))
		m.aliases[file] = parsed
	}
	return parsed
}

// indexedAddresses returns those of a name that starts with an index. Only /etc/hosts has such names.
func indexedAddresses(z *Zone, name string) (addresses []string) {
	if z == nil {
		return nil
	}
	for _, host := range z.Indexed {
		if strings.EqualFold(host.Name, strings.TrimSuffix(name, ".")) {
			addresses = append(addresses, boshdns.Address(host.IP))
		}
	}
	return addresses
}
