// Package pause waits in a way that a signal can cut short.
package pause

import (
	"context"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// For waits, and returns an interruption if ctx ends first.
func For(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return fault.Interruption()
	case <-time.After(wait):
		return nil
	}
}
