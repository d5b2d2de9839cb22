package remote

import (
	"context"
	"encoding/gob"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Far is the director's side of a running command. It is also the operator's machine, as files.Elsewhere.
type Far struct {
	Request

	outbox *outbox
	// interrupted is closed by the operator's signal, or with lost.
	interrupted, lost <-chan struct{}

	mutex   sync.Mutex
	waiting map[int]chan reply
	lastID  int
}

// Serve takes a request from standard input, and has run carry it out. Its context ends when the operator interrupts,
// or when the near side or the link is gone.
func Serve(version string, run func(context.Context, *Far) Answer) int {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a broken link must not kill a repair between its steps
	removeSelf()
	link := os.Stdout
	os.Stdout = os.Stderr // so that no stray print can garble a message
	if err := writeStatus(link, status{stageServing, protocol + " " + version}); err != nil {
		return 1
	}
	return serve(os.Stdin, link, run)
}

// removeSelf comes first, so that nothing is left however this process ends.
func removeSelf() {
	path, err := os.Executable()
	folder := filepath.Dir(path)
	if err == nil && strings.HasPrefix(filepath.Base(folder), folderPrefix) {
		_ = os.Remove(path) // bootstrap.sh tries again
		_ = os.Remove(folder)
	}
}

func serve(in io.Reader, out io.Writer, run func(context.Context, *Far) Answer) int {
	linked, lose := context.WithCancel(context.Background())
	defer lose()
	ctx, interrupt := context.WithCancel(linked)
	defer interrupt()
	far := &Far{outbox: newOutbox(out), interrupted: ctx.Done(), lost: linked.Done(), waiting: map[int]chan reply{}}

	requests := make(chan Request, 1)
	silence := time.AfterFunc(silenceLimit, lose)
	defer silence.Stop()
	go func() {
		defer lose()
		far.listen(watchedReader{in, silence}, requests, interrupt)
	}()
	select {
	case far.Request = <-requests:
	case <-far.lost:
		return 1
	}
	answer := run(ctx, far)
	far.outbox.close(fromDirector{Ended: true, Answer: answer}, far.lost)
	return answer.ExitCode
}

func (f *Far) listen(in io.Reader, requests chan<- Request, interrupt func()) {
	for decoder := gob.NewDecoder(in); ; {
		var message toDirector
		if err := decoder.Decode(&message); err != nil {
			return
		}
		switch {
		case message.Request != nil:
			requests <- *message.Request
		case message.Interrupt:
			interrupt()
		case message.Reply != nil:
			f.deliver(*message.Reply)
		}
	}
}

// watchedReader counts bytes as signs of life, since a large file holds up the heartbeats behind it.
type watchedReader struct {
	in      io.Reader
	silence *time.Timer
}

func (w watchedReader) Read(buffer []byte) (int, error) {
	n, err := w.in.Read(buffer)
	w.silence.Reset(silenceLimit)
	return n, err
}

// AdoptEnvironment replaces the BOSH settings of this machine's shell, if sudo let any through, with the operator's.
func (f *Far) AdoptEnvironment() {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "BOSH_") {
			_ = os.Unsetenv(name)
		}
	}
	for _, pair := range f.Environment {
		name, value, _ := strings.Cut(pair, "=")
		_ = os.Setenv(name, value) // it came from an environment, so it is valid in one
	}
}

// Console returns the operator's. Writing to it never blocks and never fails.
func (f *Far) Console() Console {
	return Console{
		Stdout:   writerFunc(func(text []byte) { f.outbox.post(fromDirector{Stdout: text}) }),
		Stderr:   writerFunc(func(text []byte) { f.outbox.post(fromDirector{Stderr: text}) }),
		ReadLine: f.readLine,
	}
}

// readLine never returns once the run is interrupted, or the empty answer would pass for the operator's no.
func (f *Far) readLine() string {
	answer := <-f.post(call{Operation: readLine})
	return string(answer.Content)
}

type writerFunc func([]byte)

func (write writerFunc) Write(text []byte) (int, error) {
	write(slices.Clone(text))
	return len(text), nil
}
