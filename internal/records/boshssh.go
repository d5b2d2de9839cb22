package records

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// What the four forms of `bosh ssh` output start like.
var (
	boshJSON     = regexp.MustCompile(`(?i)"(Tables|Blocks|Lines)"\s*:`)
	streamedLine = regexp.MustCompile(`\S+/\S+: (stdout|stderr) \| `)
	resultsTable = regexp.MustCompile(`(?m)^(Instance +)?[^\s"{]+/[0-9a-f-]{36}\s*$`)
)

var objectStart = regexp.MustCompile(`\{\s*"`)

// noSuchFile names the folder too, since a mistyped path is missing on every VM.
var noSuchFile = regexp.MustCompile(`instance/dns/records\.json'?: No such file`)

func missingFlags(head []byte) string {
	isJSON := boshJSON.Match(head)
	switch {
	case isJSON && streamedLine.Match(head):
		return "--results"
	case streamedLine.Match(head):
		return "--results and --json"
	case !isJSON && resultsTable.Match(head):
		return "--json"
	}
	return ""
}

// result is one VM's row of `bosh ssh --results --json`.
type result struct {
	Instance, Stderr, Error string
	Stdout                  *printed // nil in the tables of other commands
	ExitCode                string   `json:"exit_code"`
}

// printed is a string of JSON, as the bytes that Parse takes.
type printed []byte

func (p *printed) UnmarshalText(text []byte) error {
	*p = bytes.Clone(text)
	return nil
}

// results reads such output a row at a time.
type results struct {
	*json.Decoder
	into *Collection
	// input is renewed for each row, since a row is held whole.
	input *allowance
	// showsFile is set once a row proves that the command was the right one.
	showsFile bool
	lastFault string
	lines     []string
}

// addResults also takes the outputs for several deployments, one after the other.
func (c *Collection) addResults(name string, stream io.Reader) error {
	input := &allowance{from: stream, name: name, left: mostRowBytes()}
	decoder := json.NewDecoder(input)
	for decoder.More() {
		r := &results{Decoder: decoder, into: c, input: input}
		if err := r.eachKey(r.readPart); err != nil {
			return r.explain(err)
		}
		if !r.showsFile {
			why := cmp.Or(r.lastFault, lastComplaint(strings.Join(r.lines, "\n")))
			return errors.New(strings.TrimSuffix("bosh ssh brought records from no VM; "+why, "; "))
		}
	}
	_, err := decoder.Token()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return (&results{Decoder: decoder}).explain(err)
}

// mostRowBytes allows for the escaping of a file's quotes.
func mostRowBytes() int64 { return files.VMRecords.Limit() * 5 / 4 }

func (r *results) explain(err error) error {
	_, unreadable := errors.AsType[*fault.Error](err)
	_, badSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case unreadable:
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("it is cut short")
	case badSyntax:
		return fmt.Errorf("it is not JSON (after byte %d)", r.InputOffset())
	}
	return errors.New("its JSON has another shape")
}

func (r *results) readPart(key string) error {
	switch key {
	case "tables":
		return r.eachItem('[', func() error { return r.eachKey(r.readTablePart) })
	case "lines":
		return r.Decode(&r.lines)
	}
	return r.Decode(&json.RawMessage{})
}

func (r *results) readTablePart(key string) error {
	if key != "rows" {
		return r.Decode(&json.RawMessage{})
	}
	return r.eachItem('[', r.readRow)
}

func (r *results) eachKey(read func(key string) error) error {
	return r.eachItem('{', func() error {
		token, err := r.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		return read(strings.ToLower(key))
	})
}

// eachItem calls read for each item of the list or object that comes next, which may be null.
func (r *results) eachItem(opening json.Delim, read func() error) error {
	token, err := r.Token()
	if err != nil || token == nil {
		return err
	}
	if token != opening {
		return &json.UnmarshalTypeError{}
	}
	for r.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = r.Token()
	return err
}

func (r *results) readRow() error {
	r.input.left = mostRowBytes()
	var row result
	if err := r.Decode(&row); err != nil {
		return err
	}
	failed := row.ExitCode != "0" && row.ExitCode != "" || row.Error != ""
	if row.Instance == "" || row.Stdout == nil && !failed {
		return nil
	}
	stdout := *cmp.Or(row.Stdout, &printed{})
	text, cutShort := withoutBanners(stdout)
	problem := r.into.addHolder(row.Instance, text)
	_, noRoom := errors.AsType[*fault.Error](problem)
	switch {
	case noRoom:
		return problem
	case problem == nil:
		r.showsFile = true
	case failed:
		r.addFailure(row, string(stdout)+"\n"+row.Stderr)
	default:
		// The command printed all that there is. Text that is not cut short could as well come from another command.
		r.showsFile = r.showsFile || cutShort
		r.lastFault = row.Instance + ": its output is not a records.json: " + problem.Error()
		r.into.addUnusable(row.Instance, dnsblob.ContentCorrupt, problem.Error(), VersionIn(text))
	}
	return nil
}

// withoutBanners drops what a login prints around the file.
func withoutBanners(stdout []byte) (text []byte, cutShort bool) {
	if start := objectStart.FindIndex(stdout); start != nil {
		stdout = stdout[start[0]:]
	}
	if json.Valid(stdout) {
		return stdout, false // which spares the copies below
	}
	var first json.RawMessage
	err := json.NewDecoder(bytes.NewReader(stdout)).Decode(&first)
	if err != nil {
		return stdout, errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	}
	return first, false
}

func (r *results) addFailure(row result, output string) {
	if noSuchFile.MatchString(output) {
		r.showsFile = true
		r.into.addUnusable(row.Instance, dnsblob.ContentMissing, "", 0)
		return
	}
	reason := strings.TrimSpace(cmp.Or(lastComplaint(output), quote(row.Error)) + " (exit " + row.ExitCode + ")")
	r.lastFault = row.Instance + ": " + reason
	r.into.Failed = append(r.into.Failed, Failure{Instance: row.Instance, Reason: reason})
}

func lastComplaint(output string) (complaint string) {
	for line := range strings.Lines(output) {
		// ssh warns of each gateway's host key, and that is never the cause.
		line = strings.TrimSpace(line)
		if strings.Contains(line, ": ") && !strings.HasPrefix(line, "{") && !strings.HasPrefix(line, "Warning: ") {
			complaint = line
		}
	}
	return quote(complaint)
}

// quote makes what bosh or a VM printed fit for a message.
func quote(text string) string { return words.Clip(new(secret.Set).Redact(text)) }
