package files

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// Write replaces a file with content, whole or not at all. A link, a device or a pipe is written through.
func Write(path string, content []byte, mode fs.FileMode) error {
	return machineOf(path).Write(path, content, mode)
}

// WriteJSON is Write for indented JSON that only its owner may read.
func WriteJSON[T any](path string, value *T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Write(path, append(text, '\n'), 0o600)
}

// Write implements Machine.
func (Local) Write(path string, content []byte, mode fs.FileMode) error {
	info, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err // a loop of links, or one that the kernel will not let this user follow
	}
	if stream := ownStream(info); stream != nil {
		// Opened afresh, it would have its own position, and the report would overwrite the content.
		_, err := stream.Write(content)
		return err
	}
	target := followLinks(path)
	if info != nil && (!info.Mode().IsRegular() || isDescriptor(target)) {
		return appendTo(path, content)
	}
	folder := filepath.Dir(target)
	err = renameio.WriteFile(target, content, mode, renameio.WithTempDir(folder), renameio.WithStaticPermissions(mode))
	if err != nil {
		return err
	}
	SyncFolder(folder)
	return nil
}

// ownStream returns standard output or standard error, if that is what the file is.
func ownStream(file fs.FileInfo) *os.File {
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		info, err := stream.Stat()
		if err == nil && os.SameFile(file, info) {
			return stream
		}
	}
	return nil
}

// followLinks returns the name that a write to path would reach, whether or not it exists yet.
func followLinks(path string) string {
	const mostLinks = 40
	for range mostLinks {
		// Not filepath.Dir or Join, which would drop a ".." before the link that precedes it is followed.
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err != nil {
			return path
		}
		path = filepath.Join(folder, name)
		target, err := os.Readlink(path)
		if err != nil || isDescriptor(path) {
			return path
		}
		path = target
		if !filepath.IsAbs(target) {
			path = folder + "/" + target
		}
	}
	return path
}

// IsStream reports whether path names something that the shell opened for this run alone, as with <(...).
func IsStream(path string) bool {
	return path == "/dev/stdin" || path == "/dev/stdout" || isDescriptor(path)
}

// isDescriptor reports whether a resolved path stands for a file that a shell has opened, as /dev/fd/3 does.
func isDescriptor(path string) bool {
	inProc, _ := filepath.Match("/proc/*/fd/*", path)
	return inProc || strings.HasPrefix(path, "/dev/fd/")
}

func appendTo(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if _, err := file.Write(content); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}

// SyncFolder makes a new name in the folder survive a crash, where the file system supports that.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// Cause strips the operation and the path from an error, since messages name the file themselves.
func Cause(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		return inner
	}
	return err
}
