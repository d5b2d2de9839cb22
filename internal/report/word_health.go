package report

import (
	"errors"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
)

// addHealth enters the director VM's own findings when they came with the error that ended the run.
func (d *Document) addHealth(err error) {
	if unhealthy, ok := errors.AsType[*session.UnhealthyError](err); ok {
		d.AddAudit(unhealthy.Audit)
		d.Next = advice.Say("Start with the findings on the director VM, which may be the cause.").Then(d.Next)
	}
}
