package fleet

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// offer shows the recordsCache a VM that holds the text, and that will give those frames in turn. It returns what was asked.
func offer(t *testing.T, s *recordsCache, text string, kinds ...string) (file *recordsFile, asked string, err error) {
	var packed, replies, calls bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = packer.Write([]byte(text))
	must(t, packer.Close())
	bodies := map[string]string{
		"records": base64.StdEncoding.EncodeToString(packed.Bytes()), "version": "9\n\n0", "version none": "\n0",
	}
	for _, kind := range kinds {
		fmt.Fprintf(&replies, "%s\x00\x00%s\x00end\x00\x00\x00", strings.Fields(kind)[0], bodies[kind])
	}
	sh := &shell{input: &calls, output: bufio.NewReader(&replies), hangUp: func() {}, greeted: true}
	file, err = s.get(sh, "FILE", frame{body: fmt.Sprintf("%x  FILE\n\n0", sha256.Sum256([]byte(text)))})
	return file, calls.String(), err
}

func paddedRecords(version int, size int64) string {
	text := strings.Replace(oneRecord, `"version":7`, fmt.Sprint(`"version":`, version), 1)
	return text + strings.Repeat(" ", max(0, int(size)-len(text)))
}

func TestPastTheLimitOnlyAVersionIsKept(t *testing.T) {
	var s recordsCache
	first, _, err := offer(t, &s, paddedRecords(1, KeptRecordsMiB<<20-1000), "records")
	must(t, err)
	last, _, err := offer(t, &s, paddedRecords(2, 1000), "records")
	must(t, err)
	same(t, "the last file that fits", last.facts.State, vmfacts.FileRead)
	same(t, "it shares its records", &last.zone.Entries[0] == &first.zone.Entries[0], true)

	over, _, err := offer(t, &s, paddedRecords(3, 0), "records")
	must(t, err)
	same(t, "the first that does not", over.held(), dnsblob.Held{Version: 3})

	later, asked, err := offer(t, &s, paddedRecords(9, 0), "version")
	must(t, err)
	same(t, "a later one", later.held(), dnsblob.Held{Version: 9})
	same(t, "its state", later.facts.State, vmfacts.FileUnread)
	same(t, "it was fetched", strings.Contains(asked, "records FILE"), false)

	damaged, _, err := offer(t, &s, oneRecord[:5], "version none", "records")
	must(t, err)
	same(t, "a file with no version", damaged.facts.State, vmfacts.FileDamaged)

	again, _, err := offer(t, &s, paddedRecords(2, 1000))
	must(t, err)
	same(t, "a file that was kept is still known", again == last, true)
}

func TestTheFirstFileIsKeptUpToTheLimitOfOneFile(t *testing.T) {
	var s recordsCache
	_, _, err := offer(t, &s, paddedRecords(1, files.VMRecords.Limit()+1), "records")
	same(t, "one byte over", fmt.Sprint(err), "records.json is over 24 MiB")
	file, _, err := offer(t, &s, paddedRecords(1, files.VMRecords.Limit()), "records")
	must(t, err)
	same(t, "at the limit", file.facts.State, vmfacts.FileRead)
}
