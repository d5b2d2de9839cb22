package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

const (
	mostSnapshots = 100
	mostBytes     = 100_000_000
	// The disk is the director's too, and a full one is what breaks a publish.
	leastFreeBytes = 5 * mostBytes

	// The names sort by time. No other file in the folder is ever touched.
	nameLayout  = "watch-20060102-150405.000.json"
	namePattern = "watch-[0-9]*.json"
	partPattern = ".watch-*.part"
)

// Snapshots are the folders for them. The first that has room is used.
type Snapshots []string

func (s Snapshots) save(ctx context.Context, now time.Time, take func(context.Context, io.Writer) error) error {
	cause := errors.New("there is no home folder. Add --state-dir")
	for _, folder := range s {
		if cause = makeRoom(folder); cause == nil {
			return saveIn(ctx, folder, now, take)
		}
	}
	return cause
}

func makeRoom(folder string) error {
	var space syscall.Statfs_t
	err := os.MkdirAll(folder, 0o700)
	if err == nil {
		err = syscall.Statfs(folder, &space)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", folder, files.Cause(err))
	}
	if !hasRoom(space.Bavail * uint64(space.Bsize)) {
		return fmt.Errorf("the disk of %s has less than %d MB free", folder, leastFreeBytes/1_000_000)
	}
	return nil
}

func hasRoom(freeBytes uint64) bool { return freeBytes >= leastFreeBytes }

func saveIn(ctx context.Context, folder string, now time.Time, take func(context.Context, io.Writer) error) error {
	part, err := os.CreateTemp(folder, partPattern)
	if err != nil {
		return fmt.Errorf("%s: %w", folder, files.Cause(err))
	}
	defer os.Remove(part.Name())
	if err := errors.Join(take(ctx, part), part.Close()); err != nil {
		return err
	}
	if err := os.Rename(part.Name(), filepath.Join(folder, now.UTC().Format(nameLayout))); err != nil {
		return err
	}
	return prune(folder, now)
}

// prune keeps the newest snapshot whatever its size.
func prune(folder string, now time.Time) error {
	listed, err := os.ReadDir(folder)
	var count, size int64
	for _, entry := range slices.Backward(listed) {
		info, statErr := entry.Info()
		if statErr != nil {
			continue // another watcher has just removed it
		}
		isSnapshot, _ := filepath.Match(namePattern, entry.Name())
		isPart, _ := filepath.Match(partPattern, entry.Name())
		if isSnapshot {
			count++
			size += info.Size()
		}
		isOver := isSnapshot && count > 1 && (count > mostSnapshots || size > mostBytes)
		leftByAKill := isPart && now.Sub(info.ModTime()) > time.Hour
		if isOver || leftByAKill {
			err = errors.Join(err, os.Remove(filepath.Join(folder, entry.Name())))
		}
	}
	return err
}
