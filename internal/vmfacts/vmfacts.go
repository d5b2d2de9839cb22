// Package vmfacts is what a look at deployed VMs saw. It is part of a snapshot, so it is plain data with no secret.
package vmfacts

import (
	"strings"
	"time"
)

// Look is one round of the chosen VMs.
type Look struct {
	VMs     []VM     `json:"vms"`
	LeftOut int      `json:"left_out"` // by --deployment and --instance
	Names   []string `json:"names"`    // from --name
	// Containers is set when they were asked too.
	Containers bool `json:"containers,omitempty"`
	// Deployed are the deployments that a task worked on during the look, though it may have ended.
	Deployed []string `json:"deployed,omitempty"`
	// Local is set when the one VM is the machine that the command ran on.
	Local bool `json:"local"`
	// WithoutDatabase is set when the rest of the snapshot is empty, because the tables were not read.
	WithoutDatabase bool       `json:"without_database"`
	Leftovers       []Leftover `json:"leftovers"`
	Swept           int        `json:"swept"` // users of earlier runs that were removed
}

// Leftover is a temporary user that is, or may be, still on a VM.
type Leftover struct {
	Instance string `json:"instance"`
	User     string `json:"user"`
	// Foreign is set for the user of another run, which may still be going.
	Foreign bool `json:"foreign"`
}

// Removal is the command that removes the user, on its VM. It succeeds where the user is absent.
func (l Leftover) Removal() string {
	const noSuchUser = "6"
	return "sudo userdel -rf " + l.User + " || [ $? = " + noSuchUser + " ]"
}

// VM is one deployed VM. If it is Unseen, only its names are filled in.
type VM struct {
	Instance  string  `json:"instance"` // deployment/group/uuid
	AgentID   string  `json:"agent_id"`
	GroupSize int     `json:"group_size"` // VMs in its instance group, asked or not
	Unseen    *Unseen `json:"unseen"`

	Clock   time.Time `json:"clock,omitzero"`    // its own, which is what its certificates are held to
	NoJobs  bool      `json:"no_jobs,omitempty"` // as a deploy leaves a VM until its turn comes
	Records Records   `json:"records"`
	BoshDNS *BoshDNS  `json:"bosh_dns"` // nil when the job is not installed
	// AgentHealth is what the agent has last written for the VM's peers to see. It is empty if unknown.
	AgentHealth string `json:"agent_health,omitempty"`
	// RecordsMode is the mode and owner of a records.json that bosh-dns may not read, and otherwise empty.
	RecordsMode string `json:"records_mode,omitempty"`
	// UnusedAliases are the alias files of a VM that has no bosh-dns.
	UnusedAliases []AliasFile `json:"unused_aliases,omitempty"`
	System        System      `json:"system"`
	Containers    Containers  `json:"containers,omitzero"`
	Lookups       []Lookup    `json:"lookups"` // one for each of the look's Names
}

// Split returns the parts of deployment/group/uuid.
func Split(instance string) (deployment, group, id string) {
	deployment, rest, _ := strings.Cut(instance, "/")
	group, id, _ = strings.Cut(rest, "/")
	return deployment, group, id
}

// Cause is why a VM was not seen.
type Cause string

// The causes.
const (
	Forbidden     Cause = "forbidden"      // the login may not use bosh ssh in its deployment
	SilentAgent   Cause = "silent-agent"   // its agent did not answer the director
	Deleted       Cause = "deleted"        // or recreated, since it was listed
	SetupFailed   Cause = "setup-failed"   // the ssh task failed in another way
	NoGateway     Cause = "no-gateway"     // the login to the gateway failed
	PortBlocked   Cause = "port-blocked"   // no SSH server answered
	PortClosed    Cause = "port-closed"    // its address refused the connection
	WrongInstance Cause = "wrong-instance" // another instance is at the address that its agent reported
	WrongHostKey  Cause = "host-key"       // not the key that its agent reported
	LoginRefused  Cause = "login-refused"  // by sshd
	Hung          Cause = "hung"           // after the login
	BadConfig     Cause = "bad-config"     // bosh-dns's config.json cannot be used
	ScriptFailed  Cause = "script-failed"  // sudo refused, or the output made no sense
	Windows       Cause = "windows"
)

// Unseen says why a VM was not seen. Detail is what the director, the network or the VM said.
type Unseen struct {
	Cause  Cause  `json:"cause"`
	Detail string `json:"detail"`
}

func (u *Unseen) Error() string { return string(u.Cause) + ": " + u.Detail }

// FileState says what came of reading records.json.
type FileState string

// The states of the file.
const (
	FileRead    FileState = "read"
	FileMissing FileState = "missing"
	FileDamaged FileState = "damaged"
	FileUnread  FileState = "unread" // only its version was asked for, since too many VMs' files differ
)

// Records is a VM's records.json. Its names are in the snapshot's Held, once for all VMs with the same file.
type Records struct {
	State   FileState `json:"state"`
	Version int64     `json:"version"`
	Digest  string    `json:"digest"` // SHA-256, in hex
	Detail  string    `json:"detail"` // what is wrong with a damaged file
}
