package files

import (
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"strings"
)

// Machine is where a file is. Under --ssh, the files that the operator names are on another one than this process.
type Machine interface {
	// List is Kind.List.
	List(kind Kind, path string) ([]string, error)
	// Open returns the file byte for byte, up to the limit of its kind.
	Open(kind Kind, path string) (io.ReadCloser, error)
	// Write is the function Write.
	Write(path string, content []byte, mode fs.FileMode) error
	// HoldsOther is Format.HoldsOther, for files whose "kind" key is tag.
	HoldsOther(kind Kind, path, tag string) bool
}

// Elsewhere is the operator's machine, as seen from the director.
type Elsewhere interface {
	Machine
	// Has reports whether the operator named the path, or a folder that List found it in.
	Has(path string) bool
}

// operators is nil unless this process is the far side of --ssh.
var operators Elsewhere

// Redirect makes every later use of the operator's files go to their machine, under the names that they typed.
func Redirect(to Elsewhere) { operators = to }

func machineOf(path string) Machine {
	if operators != nil && operators.Has(path) {
		return operators
	}
	return Local{}
}

func (k Kind) machine(path string) Machine {
	if k == Plan || k == Records || k == Aliases {
		return machineOf(path)
	}
	return Local{} // such as director.yml, even if the operator has a file of the same name
}

// Local is this machine.
type Local struct{}

// List implements Machine.
func (Local) List(kind Kind, path string) ([]string, error) {
	info, err := os.Stat(path)
	if path == StandardInput || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // reading it will say what is wrong
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, kind.unreadable(path, err)
	}
	var paths []string
	for _, entry := range entries {
		inside := strings.TrimSuffix(path, "/") + "/" + entry.Name()
		info, err := os.Stat(inside)
		if !strings.HasPrefix(entry.Name(), ".") && (err != nil || info.Mode().IsRegular()) {
			paths = append(paths, inside)
		}
	}
	return paths, nil
}

// HoldsOther implements Machine.
func (Local) HoldsOther(kind Kind, path, tag string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	if ownStream(info) != nil || isDescriptor(followLinks(path)) {
		return false // a write only adds to it
	}
	text, err := kind.Read(path)
	var header Header
	return err != nil || json.Unmarshal(text, &header) != nil || header.Kind != tag
}
