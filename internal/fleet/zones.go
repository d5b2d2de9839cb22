package fleet

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	// KeptRecordsMiB is how much of differing records.json files one look keeps, though it always keeps one. Of the
	// others only the version is read. Shared records count each time, since a snapshot or a plan spells each file out.
	KeptRecordsMiB = 16

	transfersAtOnce  = 3
	transferPatience = 14 * time.Second
)

// recordsFile is one records.json, however many VMs hold it.
type recordsFile struct {
	facts vmfacts.Records
	zone  *dnsblob.Zone // nil unless it was read
	// served is what the script's function of that name gives for a bosh-dns that has loaded this file.
	served string
}

// recordsCache keeps each file by its digest, so that it is fetched and parsed once.
type recordsCache struct {
	mutex     sync.Mutex
	slots     map[string]*slot
	transfers chan struct{}

	// parsing is held from unpacking a file to keeping it, which takes several times its size. It guards what follows.
	parsing   sync.Mutex
	pool      records.Pool
	keptBytes int
	// full is set once a file has not fitted. No further one is fetched.
	full atomic.Bool
}

// slot is locked while one VM sends the file. If that VM fails, the next in line sends it.
type slot struct {
	mutex sync.Mutex
	file  *recordsFile
}

func (s *recordsCache) slot(digest string) *slot {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.slots == nil {
		s.slots = map[string]*slot{}
		s.transfers = make(chan struct{}, transfersAtOnce)
	}
	if s.slots[digest] == nil {
		s.slots[digest] = &slot{}
	}
	return s.slots[digest]
}

// addDirectorBlob spares each VM that holds the blob from sending it. Before v269 its digest is a SHA-1.
func (s *recordsCache) addDirectorBlob(snapshot *dnsblob.Snapshot) {
	if snapshot == nil || snapshot.Content.State != dnsblob.ContentRead || snapshot.Newest() == nil {
		return
	}
	s.pool.Add(snapshot.Content.Zone)
	if digest, isSHA256 := strings.CutPrefix(snapshot.Newest().Object.Digest, "sha256:"); isSHA256 {
		s.slot(digest).file = wholeFile(digest, snapshot.Content.Zone)
	}
}

// get returns the file that a VM has just summed up.
func (s *recordsCache) get(sh *shell, path string, summed frame) (*recordsFile, error) {
	output, status := summed.result()
	digest, _, _ := strings.Cut(strings.TrimPrefix(output, `\`), " ")
	switch {
	case status == 1 && strings.Contains(output, "No such file"):
		return &recordsFile{facts: vmfacts.Records{State: vmfacts.FileMissing}}, nil
	case status != 0 || len(digest) != 2*sha256.Size:
		return nil, fmt.Errorf("cannot read records.json: %s", output)
	}
	slot := s.slot(digest)
	slot.mutex.Lock()
	defer slot.mutex.Unlock()
	if slot.file != nil {
		return slot.file, nil
	}
	file, err := s.read(sh, path, digest)
	// The agent may have replaced the file since it was summed up.
	if err == nil && file.facts.Digest == digest {
		slot.file = file
	}
	return file, err
}

// read fetches the file while there is room, and otherwise its version.
func (s *recordsCache) read(sh *shell, path, digest string) (*recordsFile, error) {
	s.transfers <- struct{}{}
	endTurn := sync.OnceFunc(func() { <-s.transfers })
	defer endTurn()
	if !s.full.Load() {
		return s.fetch(sh, path)
	}
	endTurn()
	frames, err := sh.run(call("version", path))
	if err != nil {
		return nil, err
	}
	output, _ := frames.one("version", "").result()
	if version, err := strconv.ParseUint(strings.TrimSpace(output), 10, 63); err == nil {
		return unreadFile(digest, int64(version)), nil
	}
	// With no version it is most likely damaged. That must be seen, and takes no room.
	s.transfers <- struct{}{}
	defer func() { <-s.transfers }()
	return s.fetch(sh, path)
}

func (s *recordsCache) fetch(sh *shell, path string) (*recordsFile, error) {
	frames, err := sh.exchange(transferPatience, int(files.VMRecords.Limit()), []string{call("records", path)})
	if err != nil {
		return nil, err
	}
	s.parsing.Lock()
	defer s.parsing.Unlock()
	text, err := unpack(frames.one("records", "").body)
	if err != nil {
		return nil, err
	}
	return s.keep(text), nil
}

func unpack(body string) ([]byte, error) {
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(body)))
	if err != nil {
		return nil, fmt.Errorf("records.json did not arrive: %w", err)
	}
	text, err := io.ReadAll(io.LimitReader(unpacked, files.VMRecords.Limit()+1))
	if err != nil {
		return nil, fmt.Errorf("records.json did not arrive whole: %w", err)
	}
	if int64(len(text)) > files.VMRecords.Limit() {
		return nil, fmt.Errorf("records.json is over %d MiB", files.VMRecords.Limit()>>20)
	}
	return text, nil
}

// keep parses a file, and drops its names again if there is no room for them.
func (s *recordsCache) keep(text []byte) *recordsFile {
	file := parseRecords(text)
	if file.zone == nil {
		return file
	}
	if s.keptBytes > 0 && s.keptBytes+len(text) > KeptRecordsMiB<<20 {
		s.full.Store(true)
		return unreadFile(file.facts.Digest, file.facts.Version)
	}
	s.keptBytes += len(text)
	s.pool.Share(file.zone)
	return file
}

func unreadFile(digest string, version int64) *recordsFile {
	return &recordsFile{facts: vmfacts.Records{State: vmfacts.FileUnread, Digest: digest, Version: version}}
}

func parseRecords(text []byte) *recordsFile {
	sum := sha256.Sum256(text)
	digest := hex.EncodeToString(sum[:])
	zone, err := records.Parse(text)
	if err != nil {
		return &recordsFile{facts: vmfacts.Records{
			State: vmfacts.FileDamaged, Digest: digest, Version: records.VersionIn(text), Detail: tidy(err.Error()),
		}}
	}
	return wholeFile(digest, zone)
}

func wholeFile(digest string, zone *dnsblob.Zone) *recordsFile {
	facts := vmfacts.Records{State: vmfacts.FileRead, Digest: digest, Version: zone.Version}
	served := sha256.New()
	for _, entry := range zone.Entries {
		fmt.Fprintf(served, "id\"%s\"ip\"%s\n", entry.UUID, entry.IP)
	}
	return &recordsFile{facts: facts, zone: zone, served: hex.EncodeToString(served.Sum(nil))}
}

// held is the file as the snapshot keeps it, as yet without holders.
func (f *recordsFile) held() dnsblob.Held {
	held := dnsblob.Held{Version: f.facts.Version, Zone: f.zone, Detail: f.facts.Detail}
	switch f.facts.State {
	case vmfacts.FileMissing:
		held.State = dnsblob.ContentMissing
	case vmfacts.FileDamaged:
		held.State = dnsblob.ContentCorrupt
	case vmfacts.FileRead, vmfacts.FileUnread:
	}
	return held
}
