package records

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

const (
	howToFetch = "Give a VM's records.json, or the output of " +
		"`bosh -d NAME ssh -c 'sudo cat /var/vcap/instance/dns/records.json' --results --json`."
	// headSize is enough to get past what bosh prints before the first VM's output.
	headSize = 64 << 10
)

// Failure is a VM whose records.json `bosh ssh` could not look at. It says nothing about the file.
type Failure struct {
	Instance string `json:"instance"`
	Reason   string `json:"reason"`
}

// Collection is what VMs hold. VMs with the same file share one entry, so a large deployment costs little.
type Collection struct {
	Held   []dnsblob.Held
	Failed []Failure

	seen      map[[sha256.Size]byte]int // positions in Held
	pool      Pool
	keptBytes int64
}

// Load reads files that are each a VM's records.json, or the output of `bosh ssh` for many VMs.
// A path may also be a folder of such files, or "-" for standard input.
func Load(paths []string) (Collection, error) {
	var all Collection
	for _, path := range paths {
		inside, err := files.Records.List(path)
		if err != nil {
			return all, err
		}
		if len(inside) == 0 {
			return all, fault.New(fault.Failed, "The folder "+path+" contains no file.", howToFetch)
		}
		for _, file := range inside {
			if err := all.load(file); err != nil {
				return all, err
			}
		}
	}
	return all, nil
}

func (c *Collection) load(path string) error {
	file, err := files.Records.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if path == files.StandardInput {
		path = "standard input"
	}
	err = c.add(path, file)
	if _, unreadable := errors.AsType[*fault.Error](err); err == nil || unreadable {
		return err
	}
	return fault.Wrap(err, fault.Failed, fmt.Sprintf("%s is not a usable records file: %v.", path, err), howToFetch)
}

// add streams the output of `bosh ssh`, which repeats the file for each VM.
func (c *Collection) add(name string, file io.Reader) error {
	stream := bufio.NewReaderSize(file, headSize)
	head, err := stream.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if flags := missingFlags(head); flags != "" {
		return errors.New("it comes from `bosh ssh` without " + flags)
	}
	if boshJSON.Match(head) {
		return c.addResults(name, stream)
	}
	text, err := io.ReadAll(&allowance{from: stream, name: name, left: files.VMRecords.Limit()})
	if err != nil {
		return err
	}
	return c.addHolder(name, text)
}

// allowance holds a stream to the size of one VM's file.
type allowance struct {
	from io.Reader
	name string
	left int64
}

func (a *allowance) Read(buffer []byte) (int, error) {
	n, err := a.from.Read(buffer[:min(int64(len(buffer)), a.left+1)])
	a.left -= int64(n)
	if a.left < 0 {
		return 0, files.VMRecords.TooLarge("in " + a.name)
	}
	return n, err
}

// addHolder returns a *fault.Error for a file that there is no room for, and a plain error for a damaged one.
func (c *Collection) addHolder(holder string, text []byte) error {
	digest := sha256.Sum256(bytes.TrimSpace(text))
	if at, known := c.seen[digest]; known {
		c.Held[at].Holders = append(c.Held[at].Holders, holder)
		return nil
	}
	if c.keptBytes+int64(len(text)) > files.DistinctRecords.Limit() {
		return files.DistinctRecords.TooLargeTogether(holder)
	}
	zone, err := Parse(text)
	if err != nil {
		return err
	}
	c.keptBytes += int64(len(text))
	c.pool.Share(zone)
	if c.seen == nil {
		c.seen = map[[sha256.Size]byte]int{}
	}
	c.seen[digest] = len(c.Held)
	c.Held = append(c.Held, dnsblob.Held{Holders: []string{holder}, Version: zone.Version, Zone: zone})
	return nil
}

func (c *Collection) addUnusable(holder string, state dnsblob.ContentState, detail string, version int64) {
	for at, held := range c.Held {
		if held.State == state && held.Detail == detail && held.Version == version {
			c.Held[at].Holders = append(held.Holders, holder)
			return
		}
	}
	c.Held = append(c.Held, dnsblob.Held{Holders: []string{holder}, Version: version, State: state, Detail: detail})
}
