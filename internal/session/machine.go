package session

import (
	"context"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// Health is the state of the director VM itself, which needs no database. See director.VM.
type Health interface {
	Machine(context.Context) *dnsblob.Machine
	Certificates() []dnsblob.Certificate
}

// InstanceLister knows more of an instance than the tables that are read. See director.API.
type InstanceLister interface {
	DescribeInstances(context.Context, []*dnsblob.Instance) error
}

func (p Parts) addHealth(ctx context.Context, snapshot *dnsblob.Snapshot) {
	if p.Health != nil {
		snapshot.Machine = p.Health.Machine(ctx)
		snapshot.Certificates = append(snapshot.Certificates, p.Health.Certificates()...)
	}
}

// addInstanceDetails asks the API about instances whose records are missing or in doubt.
func (s *Session) addInstanceDetails(ctx context.Context, snapshot *dnsblob.Snapshot) {
	if s.Instances != nil && s.LoggedIn() {
		// Without the details a finding is only less exact.
		_ = s.Instances.DescribeInstances(ctx, snapshot.Unconfirmed())
	}
}

// UnhealthyError is a failure to open the database, on a director VM that has findings of its own.
type UnhealthyError struct {
	Cause error
	Audit dnsblob.Report
}

func (e *UnhealthyError) Error() string { return e.Cause.Error() }

// Unwrap returns the database's error.
func (e *UnhealthyError) Unwrap() error { return e.Cause }

// withHealth adds what is wrong with the VM, such as the full disk that stopped the database.
func (p Parts) withHealth(ctx context.Context, cause error) error {
	if !fault.Is(cause, fault.Failed) {
		return cause
	}
	snapshot := &dnsblob.Snapshot{TakenAt: p.Now()}
	p.addHealth(ctx, snapshot)
	audit := dnsblob.AuditMachine(snapshot)
	if len(audit.Findings) == 0 {
		return cause
	}
	return &UnhealthyError{Cause: cause, Audit: audit}
}
