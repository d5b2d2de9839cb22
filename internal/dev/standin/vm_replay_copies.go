package standin

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
)

// endOfCall ends each line that calls the functions of the script. All lines before the first are the script.
const endOfCall = "finish; } </dev/null\n"

// imitation makes a machine answer as another one did, and run nothing itself.
type imitation struct {
	model *Machine
	// records makes its own records.json, each time that is needed: thousands of them would not fit in memory.
	records func() []byte
}

// Further keys of a machine's recordings: its *imitation, and a model's answer to each call.
type (
	imitationKey struct{}
	modelCall    string
)

// Imitate makes the machine give the model's answers to the script, but for its own id and records.json. The model
// works each answer out once, so a fleet of thousands costs little more than its logins.
func (m *Machine) Imitate(model *Machine, records func() []byte) {
	m.recordings.Store(imitationKey{}, &imitation{model: model, records: records})
}

func (c *imitation) serve(m *Machine, line string, client io.ReadWriter) (status int) {
	input := bufio.NewReader(client)
	var script strings.Builder
	greeted := false
	for {
		text, err := input.ReadString('\n')
		if err != nil {
			return 0
		}
		if !strings.HasSuffix(text, endOfCall) {
			script.WriteString(text)
			continue
		}
		// The first field is the script's greeting.
		fields := strings.Split(c.model.answerOnce(line, script.String(), text), "\x00")
		for i := 1; i+2 < len(fields); i += 3 {
			fields[i+2] = c.ownBody(m, fields[i], fields[i+2])
		}
		if greeted {
			fields = fields[1:]
		}
		if _, err := io.WriteString(client, strings.Join(fields, "\x00")); err != nil {
			return 1
		}
		greeted = true
	}
}

// answerOnce returns the greeting and the frames that the machine gave when it was first sent that call.
func (m *Machine) answerOnce(line, script, call string) string {
	answer, _ := m.recordings.LoadOrStore(modelCall(call), sync.OnceValue(func() string {
		command := m.command(line)
		command.Stdin = strings.NewReader(script + call)
		output, _ := command.Output() // a client finds out from frames that are missing
		return string(output)
	}))
	return answer.(func() string)()
}

// ownBody returns the body of a frame that tells the machine from its model, or else the model's.
func (c *imitation) ownBody(m *Machine, kind, models string) string {
	const succeeded = "\n\n0"
	switch kind {
	case "id":
		return m.UUID
	case "digest":
		return fmt.Sprintf("%x  records.json", sha256.Sum256(c.records())) + succeeded
	case "version":
		return fmt.Sprint(versionOf(c.records())) + succeeded
	case "records":
		var packed bytes.Buffer
		packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		_, _ = packer.Write(c.records())
		_ = packer.Close()
		return base64.StdEncoding.EncodeToString(packed.Bytes())
	}
	return models
}

func versionOf(records []byte) (version int64) {
	_, rest, _ := bytes.Cut(records, []byte(`"version":`))
	_ = json.NewDecoder(bytes.NewReader(rest)).Decode(&version)
	return version
}
