package session

import (
	"context"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/store"
)

// Parts are what a session reaches a director through. Open gives the real ones, and the simulation its own.
type Parts struct {
	Store  store.Database
	Config *Config // nil without a director.yml
	VM     Machine // likewise
	Health Health  // likewise
	// OnDirector is set when the tool runs on the director VM itself, and so shares its clock.
	OnDirector bool

	API    API // nil when none was named or found
	APIURL string
	// APINamed is set when the operator chose the API, rather than its being found on the VM.
	APINamed  bool
	Instances InstanceLister // may be nil

	Fleet Fleet

	// Now is this machine's wall clock, which may jump. Waits are timed without it.
	Now func() time.Time
}

// Config is what director.yml says.
type Config struct {
	Name, Version string
	Settings      dnsblob.Settings
}

// Machine is the director VM. See director.VM.
type Machine interface {
	SyncDNS(context.Context) *dnsblob.SyncDNS
	// Follow returns nil if there is no log that this user can read.
	Follow() Log
	PID() int
	HasMonit() bool
	Process(context.Context) (director.Process, error)
	Restart(context.Context) error

	CanPublish() bool
	Publish(ctx context.Context, timeout time.Duration) (complaint string)
	OneTimeSyncRunning() bool

	BlobFromDisk(id string) ([]byte, error)
	BlobFromCLI(ctx context.Context, id string) ([]byte, error)
}

// Log is what sync-dns logs from now on. See director.LogFollower.
type Log interface {
	ShowsTicks() bool
	Poll() ([]dnsblob.LogEvent, []director.Trouble)
}

// API is the director's HTTP API. See director.API.
type API interface {
	Contact(ctx context.Context, expectedUUID string) director.Contact
	AgentIDs(context.Context) ([]string, error)
	Unresponsive(ctx context.Context, deployment string) ([]director.Trouble, error)
	Blob(ctx context.Context, id string) ([]byte, error)
	PostEvent(context.Context, director.Event) error
}

type machine struct{ *director.VM }

func (m machine) Follow() Log {
	if log := m.FollowLog(); log != nil {
		return log
	}
	return nil
}
