package remote

import (
	"context"
	"encoding/gob"
	"io"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// conversation is the near side's half of a running command.
type conversation struct {
	console Console
	writes  []string

	sending sync.Mutex
	encoder *gob.Encoder

	listing sync.Mutex
	reads   []string // grows by the files of each folder that is listed
}

// converse returns false if the stream ended before the exit code came.
func converse(ctx context.Context, out io.Writer, in io.Reader, request Request, console Console) (int, bool) {
	c := &conversation{console: console, encoder: gob.NewEncoder(out), reads: slices.Clone(request.Reads), writes: request.Writes}
	c.send(outward{Request: &request})
	defer context.AfterFunc(ctx, func() { c.send(outward{Interrupt: true}) })()
	done := make(chan struct{})
	defer close(done)
	go c.beat(done)

	for decoder := gob.NewDecoder(in); ; {
		var message homeward
		if err := decoder.Decode(&message); err != nil {
			return 0, false
		}
		switch {
		case message.Ended:
			return message.ExitCode, true
		case message.Call != nil:
			go c.answer(*message.Call) // a pipe or a person may keep it waiting
		case message.Stdout != nil:
			_, _ = console.Stdout.Write(message.Stdout) // the console keeps its own errors
		case message.Stderr != nil:
			_, _ = console.Stderr.Write(message.Stderr)
		}
	}
}

func (c *conversation) send(message outward) {
	c.sending.Lock()
	defer c.sending.Unlock()
	_ = c.encoder.Encode(message) // a broken link shows as the end of the other stream
}

func (c *conversation) beat(done <-chan struct{}) {
	for every := time.Tick(heartbeat); ; {
		select {
		case <-done:
			return
		case <-every:
			c.send(outward{})
		}
	}
}

func (c *conversation) answer(asked call) {
	answer, err := c.carryOut(asked)
	answer.ID = asked.ID
	answer.Failure = carry(err)
	c.send(outward{Reply: &answer})
}

// carryOut touches only the files that the operator named, whatever the director asks for.
func (c *conversation) carryOut(asked call) (answer reply, err error) {
	var here files.Local
	mayRead := c.mayRead(asked.Path)
	mayWrite := slices.Contains(c.writes, asked.Path)
	switch {
	case asked.Operation == readLine:
		answer.Content = []byte(c.console.ReadLine())
	case asked.Operation == listFiles && mayRead:
		answer.Paths, err = here.List(asked.Kind, asked.Path)
		c.allowReading(answer.Paths)
	case asked.Operation == readFile && mayRead:
		answer.Content, err = here.Read(asked.Kind, asked.Path)
	case asked.Operation == inspectFile && mayWrite:
		answer.HoldsOther = here.HoldsOther(asked.Kind, asked.Path, asked.Tag)
	case asked.Operation == writeFile && mayWrite:
		err = here.Write(asked.Path, asked.Content, asked.Mode&0o644)
	default:
		err = fs.ErrPermission
	}
	return answer, err
}

func (c *conversation) mayRead(path string) bool {
	c.listing.Lock()
	defer c.listing.Unlock()
	return slices.Contains(c.reads, path)
}

func (c *conversation) allowReading(paths []string) {
	c.listing.Lock()
	defer c.listing.Unlock()
	c.reads = append(c.reads, paths...)
}
