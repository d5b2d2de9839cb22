// Package cure is the closed list of what --fix-vms may do on a deployed VM.
package cure

import "slices"

// Kind names a step, by the fault that it is for.
type Kind string

// The kinds, in the order that they run.
const (
	RestartBoshDNS Kind = "restart-bosh-dns"
	RenewResolver  Kind = "renew-resolver"
)

// Action is the command that is run on the VM, as root.
type Action string

// The actions.
const (
	RestartServer     Action = "/var/vcap/bosh/bin/monit restart bosh-dns"
	RestartResolvconf Action = "/var/vcap/bosh/bin/monit restart bosh-dns-resolvconf"
	RunPreStart       Action = "/var/vcap/jobs/bosh-dns/bin/pre-start"
)

// Process returns the one that monit restarts, or nothing.
func (a Action) Process() string {
	switch a {
	case RestartServer:
		return "bosh-dns"
	case RestartResolvconf:
		return "bosh-dns-resolvconf"
	case RunPreStart:
	}
	return ""
}

// Cure is one way to end a fault.
type Cure struct {
	Kind   Kind   `json:"step"`
	Action Action `json:"runs"`
}

// The cures. With systemd-resolved, bosh-dns registers as it starts. Under bpm only its pre-start script does that.
var (
	Restart           = Cure{RestartBoshDNS, RestartServer}
	RenewByRestart    = Cure{RenewResolver, RestartServer}
	RenewByResolvconf = Cure{RenewResolver, RestartResolvconf}
	RenewByPreStart   = Cure{RenewResolver, RunPreStart}
)

// All lists them in the order that they run.
func All() []Cure { return []Cure{Restart, RenewByRestart, RenewByResolvconf, RenewByPreStart} }

// IsKnown is false for a cure from a file that was edited.
func (c Cure) IsKnown() bool { return slices.Contains(All(), c) }

// Step is a cure, with the VMs that get it.
type Step struct {
	Cure
	Why       string
	Instances []string
}
