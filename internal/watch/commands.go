package watch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// stopGrace is how long a command gets to tidy up before it is killed.
const stopGrace = 3 * time.Second

// Commands are the three things that a round may do.
type Commands interface {
	// Check may return findings and metrics with its error.
	Check(context.Context) (result Result, metrics []byte, err error)
	Snapshot(ctx context.Context, into io.Writer) error
	Repair(context.Context) (Result, error)
}

// Result is the part of a command's JSON that the watcher reads.
type Result struct {
	Findings  []dnsblob.Finding `json:"findings"`
	Skipped   []dnsblob.Skip    `json:"skipped"`
	Ignored   []string          `json:"ignored"`
	Changed   string            `json:"changed"`
	JournalID string            `json:"journal_id"`
	Summary   string            `json:"summary"`
	Error     *fault.Error      `json:"error"`
}

// Program runs Commands as processes.
type Program struct {
	Path        string
	Environment []string
	// Flags name the director, and CheckFlags are for check alone.
	Flags, CheckFlags []string
}

// Check implements Commands.
func (p Program) Check(ctx context.Context) (result Result, metrics []byte, err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return result, nil, err
	}
	defer reader.Close()
	read := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(reader) // the command's own result says whether it is whole
		read <- text
	}()
	var output bytes.Buffer
	err = p.run(ctx, &output, writer, slices.Concat([]string{"check", "--prometheus=/dev/fd/3"}, p.CheckFlags))
	_ = writer.Close()
	_ = reader.SetReadDeadline(time.Now().Add(time.Second)) // a child of the command may still have the pipe
	if result, err = decode(output.Bytes(), err); err != nil && result.Error == nil {
		return result, nil, err
	}
	return result, <-read, err
}

// Snapshot implements Commands.
func (p Program) Snapshot(ctx context.Context, into io.Writer) error {
	return p.run(ctx, into, nil, []string{"snapshot"})
}

// Repair implements Commands. It does not wait for a proof: the next round shows what the repair has changed.
func (p Program) Repair(ctx context.Context) (Result, error) {
	var output bytes.Buffer
	err := p.run(ctx, &output, nil, []string{"repair", "--rows-only", "--no-verify", "--reason=watch"})
	result, err := decode(output.Bytes(), err)
	if err == nil && result.JournalID == "" && slices.ContainsFunc(result.Findings, isOfBrokenRows) {
		err = errors.New("updating rows is not enough. Run `bosh-dns-repair repair`")
	}
	return result, err
}

// run returns an error for any exit code but 0.
func (p Program) run(ctx context.Context, output io.Writer, third *os.File, args []string) error {
	command := exec.CommandContext(ctx, p.Path, slices.Concat(args, []string{"--json", "-n"}, p.Flags)...)
	var complaints bytes.Buffer
	command.Env = p.Environment
	command.Stdout = output
	command.Stderr = &complaints
	if third != nil {
		command.ExtraFiles = []*os.File{third}
	}
	// In a group of its own, so that whatever it has started ends with it.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = stopGrace
	err := command.Run()
	if ctx.Err() != nil && command.Process != nil {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
	}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return errTooSlow
	case ctx.Err() != nil:
		return fault.Interruption()
	case err != nil && complaints.Len() > 0:
		return errors.New(words.Clip(complaints.String()))
	}
	return err
}

var errTooSlow = errors.New("it did not finish in time, and was stopped. If the director is only slow, raise --interval")

// decode goes by the document where there is one, since findings give an exit code too.
func decode(output []byte, runErr error) (result Result, err error) {
	err = json.Unmarshal(output, &result)
	wasStopped := errors.Is(runErr, errTooSlow) || fault.Is(runErr, fault.Interrupted)
	switch {
	case wasStopped:
		return Result{JournalID: result.JournalID, Changed: result.Changed}, runErr
	case err != nil:
		return Result{}, errors.Join(runErr, errors.New("it gave no result"))
	case result.Error != nil:
		return result, errors.New(result.Error.Message + " " + result.Error.Hint)
	}
	return result, nil
}
