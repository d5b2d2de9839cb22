package director

import (
	"bytes"
	"io"
	"os"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// LogFollower reads what sync-dns logs from now on.
type LogFollower struct {
	vm     *VM
	path   string
	file   os.FileInfo
	offset int64
	parser logParser
}

// FollowLog returns nil if there is no log that this user can read.
func (v *VM) FollowLog() *LogFollower {
	file, err := os.Open(v.logPath())
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	return &LogFollower{vm: v, path: file.Name(), file: info, offset: info.Size()}
}

// ShowsTicks reports whether the log level lets a finished pass be seen. It accepts nil.
func (f *LogFollower) ShowsTicks() bool { return f != nil && !f.vm.config.hidesPasses() }

// Poll returns what has been logged since the last call. It accepts nil.
func (f *LogFollower) Poll() ([]dnsblob.LogEvent, []Trouble) {
	if f == nil {
		return nil, nil
	}
	file, err := os.Open(f.path)
	if err != nil {
		return nil, nil // between a rename and a new file
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, nil
	}
	// logrotate truncates in place.
	if info.Size() < f.offset || !os.SameFile(info, f.file) {
		f.file = info
		f.offset = 0
	}
	f.offset = max(f.offset, info.Size()-tailSize)
	fresh, _ := io.ReadAll(io.NewSectionReader(file, f.offset, tailSize))
	fresh = fresh[:bytes.LastIndexByte(fresh, '\n')+1] // a line still being written waits for the next call
	f.offset += int64(len(fresh))
	f.parser.events = nil
	f.parser.troubles = nil
	f.parser.read(string(fresh))
	for i, trouble := range f.parser.troubles {
		f.parser.troubles[i].Why = f.vm.quote(trouble.Why)
	}
	return f.parser.events, f.parser.troubles
}
