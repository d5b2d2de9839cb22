package remote

import (
	"encoding/gob"
	"io"
	"sync"
	"time"
)

// outbox queues messages without limit, so that a stalled link or pager cannot hold a repair up between its steps.
type outbox struct {
	mutex   sync.Mutex
	queue   []fromDirector
	wake    chan struct{}
	flushed chan struct{}
}

func newOutbox(out io.Writer) *outbox {
	o := &outbox{wake: make(chan struct{}, 1), flushed: make(chan struct{})}
	go o.drain(gob.NewEncoder(out))
	return o
}

func (o *outbox) post(message fromDirector) {
	o.mutex.Lock()
	o.queue = append(o.queue, message)
	o.mutex.Unlock()
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) drain(encoder *gob.Encoder) {
	defer close(o.flushed)
	for range o.wake {
		o.mutex.Lock()
		batch := o.queue
		o.queue = nil
		o.mutex.Unlock()
		for _, message := range batch {
			err := encoder.Encode(message)
			if err != nil || message.Ended {
				return
			}
		}
	}
}

// close sends the last message. It gets a moment even on a link that was given up, which may yet come back.
func (o *outbox) close(last fromDirector, lost <-chan struct{}) {
	o.post(last)
	select {
	case <-o.flushed:
		return
	case <-lost:
	}
	select {
	case <-o.flushed:
	case <-time.After(time.Second):
	}
}
