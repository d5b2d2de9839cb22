// Package standin is a stand-in for a BOSH director, for tests and the demo. It is not a director.
//
// It runs the director's own queries on a real database, so it fails for the real reasons. It shares no code with the
// product's decisions, and is never linked into the shipped binary.
package standin

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// Options vary the stand-in. The zero value is a stock director with basic auth and a dav blobstore.
type Options struct {
	// Tick is the sleep between ticks, which is 10 s on a real director.
	Tick time.Duration
	// Stepped makes sync-dns wait for Step or LetRun.
	Stepped      bool
	UAA          bool
	LogLevel     string
	IncludeIndex bool
	// CloudBlobstore keeps blobs off the VM's disk, behind an s3cli.
	CloudBlobstore bool
	// DeadAgentDelay is how long the API takes to give up on an agent, which is 15 s on a real director.
	DeadAgentDelay time.Duration
}

// Director is a running stand-in. Root is its /var/vcap.
type Director struct {
	Options
	DB        *sqlfixtures.Database
	Root, URL string
	Authority *Authority
	VMs       []sqlfixtures.VM

	// FailUploads makes each publish fail after its first step.
	FailUploads atomic.Bool
	// HangAPI makes the API accept requests and never answer.
	HangAPI atomic.Bool
	// TokenUses is how many requests a UAA token is good for. Zero means any number.
	TokenUses atomic.Int64
	// BroadcastCapacity is how many agents answer sync-dns before it stops waiting. Zero means all.
	BroadcastCapacity atomic.Int64
	// LoginsSent counts the requests to the API and the UAA that carried a login, good or bad.
	LoginsSent atomic.Int64
	// Ticks and Crashes count what sync-dns has done.
	Ticks, Crashes atomic.Int64

	api     *http.Server
	control net.Listener
	process process
	pace    pace
	fleet   atomic.Pointer[Fleet] // nil until StartVMs

	mutex     sync.Mutex
	agents    map[string]agent
	tokens    map[string]int64
	requests  []string
	events    []string
	failures  []error
	midway    func()
	jobsDown  map[string]string // monit's status, by process
	addresses map[string]string // reserved, by instance
	errands   map[string]bool   // by instance
}

// New lays out a director VM in the folder root and starts the API. sync-dns waits for StartSyncDNS.
func New(db *sqlfixtures.Database, root string, options Options) (d *Director, err error) {
	options.Tick = cmp.Or(options.Tick, 50*time.Millisecond)
	options.LogLevel = cmp.Or(options.LogLevel, "debug")
	d = &Director{Options: options, DB: db, Root: root, agents: map[string]agent{}, tokens: map[string]int64{}}
	d.jobsDown = map[string]string{}
	d.addresses = map[string]string{}
	d.errands = map[string]bool{}
	d.Authority, err = NewAuthority()
	if err != nil {
		return nil, err
	}
	identity, err := d.Authority.Issue("127.0.0.1")
	if err != nil {
		return nil, err
	}
	err = errors.Join(d.serveAPI(identity), d.serveControl())
	if err == nil {
		err = d.layOut(identity)
	}
	return d, err
}

// Plant fills the database, and gives each agent the blob that it has acknowledged.
func (d *Director) Plant(scenario sqlfixtures.Scenario) (err error) {
	d.VMs, err = d.DB.Plant(scenario, d.uploadAsHistory)
	if err != nil {
		return err
	}
	var newest []blob
	err = d.DB.Select(&newest, selectBlobs+" WHERE d.blob_id IS NOT NULL ORDER BY d.id DESC LIMIT 1")
	for _, sent := range newest {
		sent.Version.Int64 = sent.ID // the scenario may have damaged the column
		for _, vm := range d.VMs {
			err = errors.Join(err, d.syncAgent(vm.AgentID, sent))
		}
	}
	return err
}

// uploadAsHistory makes the older versions of a scenario differ from the newer, as a real director's do: their VMs
// had not been deployed yet.
func (d *Director) uploadAsHistory(version int64) (blobstoreID, digest string, err error) {
	const firstWithVMs = 6040
	if version >= firstWithVMs {
		return d.Upload(version)
	}
	stored, err := d.upload(recordsFile{}, version)
	return stored.BlobstoreID.String, stored.Digest.String, err
}

// Upload stores the current records as that version, and tells no agent.
func (d *Director) Upload(version int64) (blobstoreID, digest string, err error) {
	content, _, err := d.render()
	if err != nil {
		return "", "", err
	}
	stored, err := d.upload(content, version)
	return stored.BlobstoreID.String, stored.Digest.String, err
}

// Close stops everything. The database and the folder are the caller's.
func (d *Director) Close() {
	d.StopSyncDNS()
	d.StopAPI()
	_ = d.control.Close()
}

// Failures returns the database errors that sync-dns and broadcasts have met, such as deadlocks.
func (d *Director) Failures() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return errors.Join(d.failures...)
}

func (d *Director) noteFailure(err error) {
	if err != nil {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		d.failures = append(d.failures, err)
	}
}
