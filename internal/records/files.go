package records

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// Failure is a VM whose records.json `bosh ssh` did not bring.
type Failure struct {
	Instance string `json:"instance"`
	Reason   string `json:"reason"`
}

// Collection is what VMs hold. VMs with the same file share one entry, so a large deployment costs little.
type Collection struct {
	Held   []dnsblob.Held
	Failed []Failure

	seen map[[sha256.Size]byte]int // positions in Held
}

// sshOutput is what `bosh ssh --results --json` prints.
type sshOutput struct {
	Tables []struct {
		Rows []struct {
			Instance, Stdout, Stderr, Error string
			ExitCode                        string `json:"exit_code"`
		}
	}
	Lines json.RawMessage
}

// Load reads files that are each a VM's records.json, or the output of `bosh ssh` for many VMs.
func Load(paths []string) (Collection, error) {
	var all Collection
	for _, path := range paths {
		text, err := files.Records.Read(path)
		if err != nil {
			return all, err
		}
		if err := all.add(path, text); err != nil {
			return all, fault.New(fault.Failed, fmt.Sprintf("%s is not a usable records file: %v.", path, err),
				"Pass a VM's records.json, or the output of "+
					"`bosh -d NAME ssh -c 'sudo cat /var/vcap/instance/dns/records.json' --results --json`.")
		}
	}
	return all, nil
}

func (c *Collection) add(path string, text []byte) error {
	var output sshOutput
	if json.Unmarshal(text, &output) != nil || output.Tables == nil && output.Lines == nil {
		return c.addHolder(path, text)
	}
	read := 0
	for _, table := range output.Tables {
		for _, row := range table.Rows {
			if row.Instance == "" {
				continue
			}
			err := c.addHolder(row.Instance, withoutBanners(row.Stdout))
			if err == nil {
				read++
				continue
			}
			reason := "its output is not a records.json: " + err.Error()
			if row.ExitCode != "0" && row.ExitCode != "" || row.Error != "" {
				reason = strings.TrimSpace(cmp.Or(lastComplaint(row.Stdout+"\n"+row.Stderr), row.Error) + " (exit " + row.ExitCode + ")")
			}
			c.Failed = append(c.Failed, Failure{Instance: row.Instance, Reason: reason})
		}
	}
	if read > 0 {
		return nil
	}
	var said []string
	_ = json.Unmarshal(output.Lines, &said) // null when bosh had nothing to say
	why := lastComplaint(strings.Join(said, "\n"))
	if n := len(c.Failed); n > 0 {
		why = c.Failed[n-1].Instance + ": " + c.Failed[n-1].Reason
	}
	return errors.New(strings.TrimSuffix("bosh ssh brought records from no VM; "+why, "; "))
}

// withoutBanners drops what a login prints around the file.
func withoutBanners(stdout string) []byte {
	stdout = stdout[max(0, strings.IndexByte(stdout, '{')):]
	var first json.RawMessage
	if json.NewDecoder(strings.NewReader(stdout)).Decode(&first) != nil {
		return []byte(stdout)
	}
	return first
}

func lastComplaint(output string) (complaint string) {
	for line := range strings.Lines(output) {
		// ssh warns of each gateway's host key, and that is never the cause.
		line = strings.TrimSpace(line)
		if strings.Contains(line, ": ") && !strings.HasPrefix(line, "{") && !strings.HasPrefix(line, "Warning: ") {
			complaint = line
		}
	}
	return words.Clip(complaint)
}

func (c *Collection) addHolder(holder string, text []byte) error {
	digest := sha256.Sum256(bytes.TrimSpace(text))
	if at, known := c.seen[digest]; known {
		c.Held[at].Holders = append(c.Held[at].Holders, holder)
		return nil
	}
	zone, err := Parse(text)
	if err != nil {
		return err
	}
	if c.seen == nil {
		c.seen = map[[sha256.Size]byte]int{}
	}
	c.seen[digest] = len(c.Held)
	c.Held = append(c.Held, dnsblob.Held{Holders: []string{holder}, Version: zone.Version, Zone: zone})
	return nil
}

// LoadAliases reads jobs' dns/aliases.json files.
func LoadAliases(paths []string) (aliases []dnsblob.Alias, err error) {
	for _, path := range paths {
		text, err := files.Aliases.Read(path)
		if err != nil {
			return nil, err
		}
		var table aliasTable
		if err := json.Unmarshal(text, &table); err != nil {
			return nil, fault.New(fault.Failed, fmt.Sprintf("%s is not a usable aliases file: %s.", path, files.JSONProblem(text, err)),
				"Pass a job's dns/aliases.json, which maps each alias to a list of names.")
		}
		for _, earlier := range aliases {
			delete(table, earlier.Name) // in bosh-dns the first definition wins
		}
		aliases = append(aliases, table.list()...)
	}
	return aliases, nil
}
