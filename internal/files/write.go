package files

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// Write replaces path with content, and syncs both the file and its folder.
func Write(path string, content []byte, mode fs.FileMode) error {
	folder := filepath.Dir(path)
	// Renaming over /dev/stdout or a pipe would replace it.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, content, mode)
	}
	if err := renameio.WriteFile(path, content, mode, renameio.WithTempDir(folder), renameio.WithStaticPermissions(mode)); err != nil {
		return err
	}
	SyncFolder(folder)
	return nil
}

// WriteJSON is Write for indented JSON that only its owner may read.
func WriteJSON[T any](path string, value *T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Write(path, append(text, '\n'), 0o600)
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
