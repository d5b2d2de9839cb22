// Package files reads operators' files within the stated size limits, and writes ours whole or not at all.
package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// StandardInput is the path that stands for it, where Records are read.
const StandardInput = "-"

// Read returns a file that a person saved, as UTF-8 without a byte-order mark.
func (k Kind) Read(path string) ([]byte, error) { return readAll(k.Open(path)) }

// ReadExact returns the file byte for byte.
func (k Kind) ReadExact(path string) ([]byte, error) { return readAll(k.machine(path).Open(k, path)) }

func readAll(file io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	return content, nil
}

// Open is Read as a stream. The stream's errors are worded too.
func (k Kind) Open(path string) (io.ReadCloser, error) {
	file, err := k.machine(path).Open(k, path)
	if err != nil {
		return nil, err
	}
	var text io.Reader = transform.NewReader(file, unicode.BOMOverride(transform.Nop))
	if k == Plan || k == Journal || k == Snapshot {
		text = &unindented{from: text}
	}
	return struct {
		io.Reader
		io.Closer
	}{text, file}, nil
}

// unindented drops the spaces at the start of each line, which are over a third of the JSON that the tool writes.
// No string of JSON spans lines, and lines keep their numbers.
type unindented struct {
	from     io.Reader
	inIndent bool
}

func (u *unindented) Read(buffer []byte) (kept int, err error) {
	n, err := u.from.Read(buffer)
	for _, b := range buffer[:n] {
		if b == ' ' && u.inIndent {
			continue
		}
		u.inIndent = b == '\n'
		buffer[kept] = b
		kept++
	}
	return kept, err
}

// List returns the files directly in a folder, sorted and without hidden ones. Any other path is returned by itself.
func (k Kind) List(path string) ([]string, error) { return k.machine(path).List(k, path) }

// Open implements Machine.
func (Local) Open(kind Kind, path string) (io.ReadCloser, error) {
	if path == StandardInput && kind == Records {
		return &bounded{ReadCloser: io.NopCloser(os.Stdin), kind: kind, path: path}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, kind.unreadable(path, err)
	}
	if info, err := file.Stat(); err == nil && info.Size() > kind.Limit() {
		_ = file.Close()
		return nil, kind.TooLarge(path)
	}
	return &bounded{ReadCloser: file, kind: kind, path: path}, nil
}

// bounded holds a pipe, which has no size, to the limit of its kind.
type bounded struct {
	io.ReadCloser
	kind Kind
	path string
	size int64
}

func (b *bounded) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	b.size += int64(n)
	switch {
	case b.size > b.kind.Limit():
		return 0, b.kind.TooLarge(b.path)
	case err != nil && !errors.Is(err, io.EOF):
		return n, b.kind.unreadable(b.path, err)
	}
	return n, err
}

func (k Kind) unreadable(path string, err error) error {
	hint := "Check the path."
	if errors.Is(err, fs.ErrPermission) {
		hint = "Run the command with sudo, or as a user who may read the file."
	}
	return fault.Wrap(err, fault.Failed, fmt.Sprintf("Cannot read the %s %s: %v.", k.Name, path, Cause(err)), hint)
}

// ReadPEM reads certificates or a key.
func ReadPEM(path string) ([]byte, error) {
	text, err := Certificate.Read(path)
	return CleanPEM(text), err
}

// CleanPEM drops the indentation that PEM keeps when it is pasted from YAML.
func CleanPEM(text []byte) []byte {
	var clean []byte
	for _, line := range bytes.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = bytes.Trim(line, " \t\ufeff") // a variable filled by `cat` keeps the file's byte-order mark
		if len(line) > 0 {
			clean = append(append(clean, line...), '\n')
		}
	}
	return clean
}
