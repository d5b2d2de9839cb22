package vmcheck

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/zone"
)

// models works out what each VM's bosh-dns should answer. VMs with the same files share the work.
type models struct {
	indexes map[*zone.Zone]*boshdns.Index
	configs map[string]*jobConfig
	byVM    map[*vm]*jobConfig
	servers map[serverKey]*model
}

// jobConfig is the aliases and handlers of a VM's jobs.
type jobConfig struct {
	boshdns.Config
	// malformed are the alias files that bosh-dns refuses, and so has never loaded.
	malformed []vmfacts.BadFile
}

type serverKey struct {
	records *zone.Zone
	config  *jobConfig
}

// model is a bosh-dns that has loaded certain files.
type model struct {
	*boshdns.Server
	records     *zone.Zone
	answers     map[string]boshdns.Answer
	jobProblems func() []boshdns.Problem
}

func newModels() models {
	return models{
		indexes: map[*zone.Zone]*boshdns.Index{},
		configs: map[string]*jobConfig{},
		byVM:    map[*vm]*jobConfig{},
		servers: map[serverKey]*model{},
	}
}

// own is the VM's bosh-dns, were it to load the VM's files now.
func (v *vm) own() *model { return v.with(v.file) }

// due is the VM's bosh-dns with the records that it should have: the latest, unless its own are later still.
func (v *vm) due() *model {
	latest := v.fleet.files.latestRead()
	if v.file != nil && (latest == nil || v.file.Version > latest.Version) {
		return v.own()
	}
	return v.with(latest)
}

func (v *vm) with(records *zone.Zone) *model {
	m := v.fleet.models
	key := serverKey{records, v.config()}
	if m.servers[key] == nil {
		server := m.index(records).Server(key.config.Config)
		m.servers[key] = &model{
			Server: server, records: records, answers: map[string]boshdns.Answer{},
			jobProblems: sync.OnceValue(server.JobProblems),
		}
	}
	return m.servers[key]
}

func (m models) index(records *zone.Zone) *boshdns.Index {
	if m.indexes[records] == nil {
		m.indexes[records] = boshdns.IndexOf(records)
	}
	return m.indexes[records]
}

func (v *vm) config() *jobConfig {
	m := v.fleet.models
	if m.byVM[v] != nil {
		return m.byVM[v]
	}
	job := cmp.Or(v.BoshDNS, &vmfacts.BoshDNS{AliasFiles: v.UnusedAliases})
	key := fmt.Sprintf("%q", job.AliasFiles)
	for _, handler := range job.Handlers {
		key += fmt.Sprintf(" %q %q", handler.Domain, handler.Type)
	}
	if m.configs[key] == nil {
		config, malformed := job.Config()
		m.configs[key] = &jobConfig{config, malformed}
	}
	m.byVM[v] = m.configs[key]
	return m.byVM[v]
}

// want is what the name should give.
func (m *model) want(name string) boshdns.Answer {
	answer, known := m.answers[name]
	if !known {
		answer = m.ResolveOnVM(name)
		m.answers[name] = answer
	}
	return answer
}
