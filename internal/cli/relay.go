package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"syscall"
)

// relay passes standard output on, and keeps the first error.
type relay struct {
	to io.Writer
	// holdsBack is for JSON under --ssh, so that no document comes before the one that says that the answer was lost.
	holdsBack bool
	held      bytes.Buffer
	err       error
}

func (r *relay) Write(text []byte) (int, error) {
	if r.holdsBack {
		return r.held.Write(text)
	}
	n, err := r.to.Write(text)
	if !errors.Is(err, syscall.EPIPE) { // a reader such as `head` has seen enough
		r.err = cmp.Or(r.err, err)
	}
	return n, err
}

func (r *relay) finish() error {
	_, err := r.held.WriteTo(r.to)
	return cmp.Or(r.err, err)
}
