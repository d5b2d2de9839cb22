package fleet

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

const (
	// A records.json of 64 MiB would name some 200,000 instances.
	mostRecordsBytes = 64 << 20
	transferPatience = 14 * time.Second
)

// recordsFile is one records.json, however many VMs hold it.
type recordsFile struct {
	facts vmfacts.Records
	zone  *dnsblob.Zone // nil unless it was read
	// served is what the script's function of that name gives for a bosh-dns that has loaded this file.
	served string
}

// shelf keeps each file by its digest, so that it is fetched and parsed once.
type shelf struct {
	mutex sync.Mutex
	slots map[string]*slot
}

// slot is locked while one VM sends the file. If that VM fails, the next in line sends it.
type slot struct {
	mutex sync.Mutex
	file  *recordsFile
}

func (s *shelf) slot(digest string) *slot {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.slots == nil {
		s.slots = map[string]*slot{}
	}
	if s.slots[digest] == nil {
		s.slots[digest] = &slot{}
	}
	return s.slots[digest]
}

// stock adds the director's blob, so that no VM which holds it has to send it. Before v269 its digest is a SHA-1.
func (s *shelf) stock(snapshot *dnsblob.Snapshot) {
	if snapshot == nil || snapshot.Content.State != dnsblob.ContentRead || snapshot.Newest() == nil {
		return
	}
	if digest, isSHA256 := strings.CutPrefix(snapshot.Newest().Object.Digest, "sha256:"); isSHA256 {
		s.slot(digest).file = wholeFile(digest, snapshot.Content.Zone)
	}
}

// get returns the file that a VM has just summed up.
func (s *shelf) get(sh *shell, path string, summed frame) (*recordsFile, error) {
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
	file, err := fetch(sh, path)
	// The agent may have replaced the file since it was summed up.
	if err == nil && file.facts.Digest == digest {
		slot.file = file
	}
	return file, err
}

func fetch(sh *shell, path string) (*recordsFile, error) {
	frames, err := sh.exchange(transferPatience, mostRecordsBytes, []string{call("records", path)})
	if err != nil {
		return nil, err
	}
	packed := base64.NewDecoder(base64.StdEncoding, strings.NewReader(frames.one("records", "").body))
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return nil, fmt.Errorf("records.json did not arrive: %w", err)
	}
	text, err := io.ReadAll(io.LimitReader(unpacked, mostRecordsBytes+1))
	if err != nil {
		return nil, fmt.Errorf("records.json did not arrive whole: %w", err)
	}
	if len(text) > mostRecordsBytes {
		return nil, fmt.Errorf("records.json is over %d MiB", mostRecordsBytes>>20)
	}
	return parseRecords(text), nil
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
	switch f.facts.State {
	case vmfacts.FileMissing:
		return dnsblob.Held{State: dnsblob.ContentMissing}
	case vmfacts.FileDamaged:
		return dnsblob.Held{Version: f.facts.Version, State: dnsblob.ContentCorrupt, Detail: f.facts.Detail}
	default:
		return dnsblob.Held{Version: f.zone.Version, Zone: f.zone}
	}
}
