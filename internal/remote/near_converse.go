package remote

import (
	"context"
	"encoding/gob"
	"io"
	"sync"
	"time"
)

// conversation is the near side's half of a running command.
type conversation struct {
	calls *callHandler

	sending sync.Mutex
	encoder *gob.Encoder
}

// converse returns false if the stream ended before the exit code came.
func converse(ctx context.Context, out io.Writer, in io.Reader, request Request, console Console) (Answer, bool) {
	c := &conversation{calls: newCallHandler(request, console), encoder: gob.NewEncoder(out)}
	c.send(toDirector{Request: &request})
	defer context.AfterFunc(ctx, func() { c.send(toDirector{Interrupt: true}) })()
	done := make(chan struct{})
	defer close(done)
	go c.beat(done)

	for decoder := gob.NewDecoder(in); ; {
		var message fromDirector
		if err := decoder.Decode(&message); err != nil {
			return Answer{}, false
		}
		switch {
		case message.Ended:
			return message.Answer, true
		case message.Call != nil:
			go c.answer(*message.Call) // a pipe or a person may keep it waiting
		case message.Stdout != nil:
			_, _ = console.Stdout.Write(message.Stdout) // the console keeps its own errors
		case message.Stderr != nil:
			_, _ = console.Stderr.Write(message.Stderr)
		}
	}
}

func (c *conversation) send(message toDirector) {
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
			c.send(toDirector{})
		}
	}
}

func (c *conversation) answer(asked call) {
	answer, err := c.calls.carryOut(asked)
	answer.ID = asked.ID
	answer.Failure = carry(err)
	c.send(toDirector{Reply: &answer})
}
