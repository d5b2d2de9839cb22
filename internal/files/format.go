package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// JSONProblem says where and why text did not decode, without quoting any of it.
func JSONProblem(text []byte, err error) string {
	if len(bytes.TrimSpace(text)) == 0 {
		return "it is empty"
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if isCutShort(bytes.TrimRight(text, " \t\r\n"), syntax.Offset) {
			return "it is cut short"
		}
		before := text[:max(0, min(syntax.Offset, int64(len(text)))-1)]
		return fmt.Sprintf("it is not JSON (line %d)", 1+bytes.Count(before, []byte("\n")))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" {
		return fmt.Sprintf("%q has a value of the wrong type", mismatch.Field)
	}
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		return "a time in it is not written as 2026-03-01T09:15:00Z"
	}
	return "its JSON has another shape"
}

// isCutShort tells an early end from a wrong last character, which has the same offset.
func isCutShort(text []byte, offset int64) bool {
	if offset < int64(len(text)) {
		return false
	}
	err := json.NewDecoder(bytes.NewReader(text)).Decode(&struct{}{})
	return errors.Is(err, io.ErrUnexpectedEOF)
}

// Format describes a versioned JSON file that the tool writes and reads back as a T.
type Format[T any] struct {
	File    Kind
	Tag     string        // the file's "kind" key
	Version int           // the newest "format_version" understood
	Hint    advice.Advice // how to get a good file
}

// Header opens every file of a Format.
type Header struct {
	Kind          string `json:"kind"`
	FormatVersion int    `json:"format_version"`
}

// Header returns the header of a file written today.
func (f Format[T]) Header() Header { return Header{Kind: f.Tag, FormatVersion: f.Version} }

// Parse is Load for text that is at hand.
func (f Format[T]) Parse(path string, text []byte) (*T, error) {
	if err := f.Check(path, text); err != nil {
		return nil, err
	}
	var file T
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fault.Advise(err, fault.Failed, f.unusable(path, shapeProblem(text, err)), f.Hint)
	}
	return &file, nil
}

// shapeProblem is JSONProblem for well-formed JSON. A type that decodes itself, as a plan does, has its own words.
func shapeProblem(text []byte, err error) string {
	_, wrongType := errors.AsType[*json.UnmarshalTypeError](err)
	_, wrongTime := errors.AsType[*time.ParseError](err)
	if wrongType || wrongTime {
		return JSONProblem(text, err)
	}
	return err.Error()
}

// FailedRun is what a run prints in place of the file when it fails. A shell saves that all the same.
type FailedRun struct {
	Target     string    `json:"target"`
	FinishedAt time.Time `json:"finished_at"`
}

func (*FailedRun) Error() string { return "the command that made the file failed" }

// Check tells damaged, foreign and newer files from those that can be decoded.
func (f Format[T]) Check(path string, text []byte) error {
	var head struct {
		Kind          string                   `json:"kind"`
		FormatVersion int                      `json:"format_version"`
		Failure       struct{ Message string } `json:"error"`
	}
	err := json.Unmarshal(text, &head)
	foreign := head.Kind != f.Tag || head.FormatVersion < 1
	switch {
	case err != nil:
		return fault.Advise(err, fault.Failed, f.unusable(path, JSONProblem(text, err)), f.Hint)
	case foreign && head.Failure.Message != "":
		run := &FailedRun{}
		_ = json.Unmarshal(text, run) // without these, the file's name stands for the director
		why := "the command that made it failed: " + strings.TrimSuffix(head.Failure.Message, ".")
		return fault.Advise(run, fault.Failed, f.unusable(path, why), f.Hint)
	case foreign:
		return f.Invalid(path, "it is some other kind of file")
	case head.FormatVersion > f.Version:
		return fault.New(fault.Failed,
			fmt.Sprintf("The %s %s has format %d, and this bosh-dns-repair reads up to format %d.",
				f.File.Name, path, head.FormatVersion, f.Version),
			"Use the newer bosh-dns-repair that wrote it.")
	}
	return nil
}

// HoldsOther reports whether a write to path would destroy something that is not a file of this format.
func (f Format[T]) HoldsOther(path string) bool {
	return machineOf(path).HoldsOther(f.File, path, f.Tag)
}

// Invalid is the error for a file that cannot be used.
func (f Format[T]) Invalid(path, why string) error {
	return fault.Advise(nil, fault.Failed, f.unusable(path, why), f.Hint)
}

func (f Format[T]) unusable(path, why string) string {
	return fmt.Sprintf("%s is not a usable %s: %s.", path, f.File.Name, why)
}
