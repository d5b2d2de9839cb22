package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// catchSignals returns a context that ends when the operator asks the run to stop.
func (r *run) catchSignals(ctx context.Context) context.Context {
	// A reader that goes away, such as `head`, must not kill a repair between its steps.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	// A dropped SSH session sends SIGHUP, and should tidy up like Ctrl-C. Under nohup it stays ignored.
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stopCatching := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(ctx, func() {
		// sudo and timeout can deliver one signal twice, so only a later one kills.
		time.Sleep(2 * time.Second)
		stopCatching()
		if !r.tidiesUp.Load() { // it is stuck reading its input, and has touched nothing
			doc := r.newDocument()
			doc.Fail(fault.Interruption())
			os.Exit(newConsole(r.line, r.console.Surroundings).finish(doc))
		}
	})
	return ctx
}
