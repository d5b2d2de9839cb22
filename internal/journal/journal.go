package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

const folderName = "bosh-dns-repair"

// Journal is written to the first of its folders that takes it, and read from all of them.
type Journal struct{ Folders []string }

// Find returns the journal in stateDir, or else in the usual place. It creates nothing.
func Find(stateDir string, root director.Root) Journal {
	switch {
	case stateDir != "":
		return Journal{[]string{stateDir}}
	case root.IsDirector():
		// A full persistent disk may be what broke the publish.
		return Journal{[]string{root.Path("store/" + folderName), root.Path("data/" + folderName)}}
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return Journal{[]string{filepath.Join(state, folderName)}}
	}
	if home, err := os.UserHomeDir(); err == nil {
		return Journal{[]string{filepath.Join(home, ".local", "state", folderName)}}
	}
	return Journal{}
}

func (j Journal) String() string { return cmp.Or(strings.Join(j.Folders, " or "), "any folder") }

// Save syncs the entry to disk, whole or not at all. Only the run that made an entry changes its Turns.
func (j Journal) Save(entry *Entry) error {
	if entry.skimmed {
		return fmt.Errorf("journal entry %s was only skimmed, and saving it would lose its rows", entry.ID)
	}
	entry.Revision++
	cause := errors.New("there is no home folder")
	for _, folder := range j.Folders {
		cause = os.MkdirAll(folder, 0o700)
		if cause == nil {
			cause = write(folder, entry)
		}
		if cause == nil {
			// The folder itself may be new.
			files.SyncFolder(filepath.Dir(folder))
			return nil
		}
	}
	return fault.Wrap(cause, fault.Refused, fmt.Sprintf("Cannot write the journal in %s: %v.", j, files.Cause(cause)),
		"Add --state-dir with a folder with free space, such as /dev/shm/bosh-dns-repair, and copy it somewhere "+
			"safe afterwards.")
}

func write(folder string, entry *Entry) error {
	path := filepath.Join(folder, entry.ID+".json")
	if len(entry.Plan.OnVMs) == 0 {
		return files.WriteJSON(path, entry)
	}
	// One run may give the entry a verdict while its own is still going from VM to VM.
	lock, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer lock.Close()
	_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) // a file system with no locks is no reason to keep no journal
	if stored := skimEntry(path); stored != nil && !entry.isOwn {
		entry.Turns = stored.Turns
	}
	return files.WriteJSON(path, entry)
}

// Damage is a file in the journal that cannot be read.
type Damage struct {
	ID  string
	Err error
}

// Read returns every readable entry, and what is wrong with the rest.
func (j Journal) Read() (Entries, []Damage) { return j.read(readEntry) }

// Skim is Read, but gives an entry its plan, findings and evidence only if whole wants them, having seen the rest.
func (j Journal) Skim(whole func(*Entry) bool) (Entries, []Damage) {
	return j.read(func(path string) (*Entry, error) {
		if entry := skimEntry(path); entry != nil && !whole(entry) {
			return entry, nil
		}
		return readEntry(path)
	})
}

// Last stands for the id of the newest entry.
const Last = "last"

// Names reports whether text stands for an entry, and not for a file.
func Names(text string) bool {
	return text == Last || isEntryName(text+".json") && !strings.ContainsAny(text, "./")
}

func (j Journal) read(readEntry func(path string) (*Entry, error)) (all Entries, damaged []Damage) {
	for _, folder := range j.Folders {
		listed, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			damaged = append(damaged, Damage{Err: fault.Wrap(err, fault.Failed,
				fmt.Sprintf("Cannot read the journal in %s: %v.", folder, files.Cause(err)),
				"Run the command with sudo, or add --state-dir.")})
		}
		for _, file := range listed {
			path := filepath.Join(folder, file.Name())
			if !isEntryName(file.Name()) {
				continue
			}
			if entry, err := readEntry(path); err != nil {
				damaged = append(damaged, Damage{ID: idOf(path), Err: err})
			} else {
				all = append(all, entry)
			}
		}
	}
	slices.SortFunc(all, func(a, b *Entry) int {
		return cmp.Or(a.Time.Compare(b.Time), strings.Compare(a.ID, b.ID), b.Revision-a.Revision)
	})
	return slices.CompactFunc(all, func(a, b *Entry) bool { return a.ID == b.ID }), damaged
}

// isEntryName leaves alone the plans and notes that an operator keeps in the same folder.
func isEntryName(name string) bool {
	matched, _ := filepath.Match("[0-9]???????-??????-*.json", name)
	return matched
}

func idOf(path string) string { return strings.TrimSuffix(filepath.Base(path), ".json") }

// Find returns one entry, and the undo that reversed it, if any.
func (j Journal) Find(id string) (entry, undo *Entry, err error) {
	if id == Last {
		id = j.lastID()
	}
	all, damaged := j.Skim(func(entry *Entry) bool { return entry.ID == id })
	if at := slices.IndexFunc(all, func(entry *Entry) bool { return entry.ID == id }); at >= 0 {
		return all[at], all.UndoOf(id), nil
	}
	for _, damage := range damaged {
		if damage.ID == id || damage.ID == "" {
			return nil, nil, damage.Err
		}
	}
	if id == "" {
		return nil, nil, fault.New(fault.Failed, fmt.Sprintf("The journal in %s has no repair yet.", j),
			"If a repair was made, give this command the same --ssh or --state-dir.")
	}
	return nil, nil, fault.Advise(nil, fault.Failed, fmt.Sprintf("The journal in %s has no entry %s.", j, id),
		advice.Say("Run ").Command("bosh-dns-repair history").Say(" to list them."))
}

// lastID counts a damaged entry too, so that an older one is not taken for the last. An id starts with its time.
func (j Journal) lastID() (id string) {
	all, damaged := j.Skim(func(*Entry) bool { return false })
	if len(all) > 0 {
		id = all[len(all)-1].ID
	}
	for _, damage := range damaged {
		id = max(id, damage.ID)
	}
	return id
}

// Tally counts a director's repairs.
type Tally struct {
	Repairs int
	Last    time.Time
}

// Tally returns nil if part of the journal cannot be read, since a count would then be too low.
func (j Journal) Tally(director dnsblob.Director) *Tally {
	all, damaged := j.Skim(func(*Entry) bool { return false })
	if len(damaged) > 0 {
		return nil
	}
	tally := &Tally{}
	for _, entry := range all.Of(director) {
		if entry.Type == Repair && entry.State == Applied {
			tally.Repairs++
			tally.Last = entry.Time
		}
	}
	return tally
}
