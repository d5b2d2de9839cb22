package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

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
	return offset >= int64(len(text)) && errors.Is(json.NewDecoder(bytes.NewReader(text)).Decode(&struct{}{}), io.ErrUnexpectedEOF)
}

// Format describes a versioned JSON file that the tool writes and reads back.
type Format struct {
	File    Kind
	Tag     string // the file's "kind" key
	Version int    // the newest "format_version" understood
	Hint    string // how to get a good file
}

// Header opens every file of a Format.
type Header struct {
	Kind          string `json:"kind"`
	FormatVersion int    `json:"format_version"`
}

// Header returns the header of a file written today.
func (f Format) Header() Header { return Header{Kind: f.Tag, FormatVersion: f.Version} }

// Check tells damaged, foreign and newer files from those that can be decoded.
func (f Format) Check(path string, text []byte) error {
	var header Header
	switch err := json.Unmarshal(text, &header); {
	case err != nil:
		return f.Invalid(path, JSONProblem(text, err))
	case header.Kind != f.Tag || header.FormatVersion < 1:
		return f.Invalid(path, "it is some other kind of file")
	case header.FormatVersion > f.Version:
		return fault.New(fault.Failed,
			fmt.Sprintf("The %s %s has format %d, and this bosh-dns-repair reads up to format %d.",
				f.File.Name, path, header.FormatVersion, f.Version),
			"Use the newer bosh-dns-repair that wrote it.")
	}
	return nil
}

// Invalid is the error for a file that cannot be used.
func (f Format) Invalid(path, why string) error {
	return fault.New(fault.Failed, fmt.Sprintf("%s is not a usable %s: %s.", path, f.File.Name, why), f.Hint)
}
