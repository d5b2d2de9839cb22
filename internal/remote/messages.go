package remote

import (
	"errors"
	"io/fs"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// protocol rises with any change to the messages, which travel as gob: unlike JSON, it keeps every byte of a file name.
const protocol = "1"

const (
	// The near side sends something this often, and the far side takes a longer silence for a dead link.
	heartbeat    = 2 * time.Second
	silenceLimit = 15 * time.Second
)

// toDirector is a message from the near side. One with nothing set is a heartbeat.
type toDirector struct {
	Request   *Request
	Interrupt bool
	Reply     *reply
}

// fromDirector is a message from the far side.
type fromDirector struct {
	Stdout, Stderr []byte
	Call           *call
	Ended          bool
	Answer         Answer
}

type operation int

const (
	listFiles operation = iota
	openFile
	readRest
	writeFile
	inspectFile
	readLine
)

// call is a method of files.Machine, or a request for the operator's answer.
type call struct {
	ID        int
	Operation operation
	Kind      files.Kind
	Path, Tag string
	Content   []byte
	Mode      fs.FileMode
	Rest      int
}

type reply struct {
	ID      int
	Paths   []string
	Content []byte
	// Rest is not zero when a file goes on after Content. It is then the handle for readRest.
	Rest       int
	HoldsOther bool
	Failure    *carriedError
}

// carriedError is an error of the operator's machine, with as much as callers ask of one.
type carriedError struct {
	Message, Hint      string
	Missing, Forbidden bool
}

func carry(err error) *carriedError {
	if err == nil {
		return nil
	}
	carried := &carriedError{Missing: errors.Is(err, fs.ErrNotExist), Forbidden: errors.Is(err, fs.ErrPermission)}
	if worded, ok := errors.AsType[*fault.Error](err); ok {
		carried.Message = worded.Message
		carried.Hint = worded.Hint
	} else {
		carried.Message = files.Cause(err).Error()
	}
	return carried
}

func (c *carriedError) unpack() error {
	if c == nil {
		return nil
	}
	if c.Hint == "" {
		return errors.New(c.Message)
	}
	var cause error
	switch {
	case c.Missing:
		cause = fs.ErrNotExist
	case c.Forbidden:
		cause = fs.ErrPermission
	}
	return fault.Wrap(cause, fault.Failed, c.Message, c.Hint)
}
