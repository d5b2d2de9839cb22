package cli

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/report"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/watch"
)

func (r *run) watch(ctx context.Context, _ string) error {
	options := r.flags.watch
	if options.Interval < time.Second {
		return usage("watch", "--interval must be 1s or more.")
	}
	if err := r.flags.ssh.CheckTarget(); err != nil && r.flags.ssh.Target != "" {
		return err
	}
	program, err := r.roundProgram()
	if err != nil {
		return err
	}
	listener, err := r.flags.serving.Open()
	if err != nil {
		return err
	}
	r.tidiesUp.Store(true)
	watcher := r.newWatcher(program)
	r.logLine(fmt.Sprintf("Checking every %s. Metrics are at %s/metrics.", options.Interval, listener.Addr()))
	work, ctx := errgroup.WithContext(ctx)
	work.Go(func() error { return r.flags.serving.Serve(ctx, listener, watcher.Metrics) })
	watcher.Run(ctx)
	return work.Wait()
}

func (r *run) newWatcher(program watch.Program) *watch.Watcher {
	target := r.doc.Target
	watcher := &watch.Watcher{
		Options:  r.flags.watch,
		Commands: program,
		Pause:    watch.Pause(r.flags.where.VcapRoot().Path("sys/run/" + programName)),
		Log:      func(event watch.Event) { r.logLine(report.WordEvent(event)) },
		Paused:   func(since time.Time) []byte { return report.PauseMetrics(target, since) },
		Down: func(at time.Time) []byte {
			return report.Metrics(report.Reading{Director: target, At: at, ExitCode: report.ExitCode(fault.Failed)})
		},
	}
	// Each director has a folder, so that one with many changes does not push out another's snapshots.
	for _, folder := range r.journal().Folders {
		watcher.Snapshots = append(watcher.Snapshots, filepath.Join(folder, "snapshots", url.PathEscape(target)))
	}
	return watcher
}

// roundProgram passes on the flags that name the director.
func (r *run) roundProgram() (program watch.Program, err error) {
	ignored, err := checkIDs("--ignore", r.flags.ignore.Value())
	if err != nil {
		return program, err
	}
	for _, id := range ignored {
		program.CheckFlags = append(program.CheckFlags, "--ignore="+id)
	}
	for _, option := range r.line.options {
		f, isCommon := r.program.common.find(flagName(option))
		if _, value, _ := strings.Cut(option, "="); files.IsStream(value) {
			return program, usage("watch", "Each check reads its files again, so "+option+" must be a file, and not a pipe.")
		}
		if isCommon && f.carried != notCarried {
			program.Flags = append(program.Flags, option)
		}
	}
	program.Environment = r.env
	program.Path, err = os.Executable()
	return program, err
}

// logLine goes to standard error, as progress does. A line that cannot be written, as on a full disk, stops nothing.
func (r *run) logLine(text string) {
	fmt.Fprintln(r.console.Stderr, time.Now().UTC().Format(time.RFC3339), report.Escape(text))
}
