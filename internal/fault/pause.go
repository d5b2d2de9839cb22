package fault

import (
	"context"
	"time"
)

// Pause waits, and returns an interruption if ctx ends first.
func Pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return Interruption()
	case <-time.After(wait):
		return nil
	}
}
