package watch

import (
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Pause is a folder through which a backup or a restore holds the watcher off. A script makes the file "paused" in it,
// and then locks the folder, which waits for the command that is under way. Without the folder there is no pause.
type Pause string

// enter returns when the pause began, or zero if there is none.
func (p Pause) enter() (since time.Time, leave func()) {
	folder, err := os.Open(string(p))
	if err != nil {
		return time.Time{}, func() {}
	}
	// Only a script that has made the file holds the lock, so there is no need to wait for it.
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	if mark, err := os.Stat(filepath.Join(string(p), "paused")); err == nil {
		since = mark.ModTime()
	}
	return since, func() { _ = folder.Close() }
}
