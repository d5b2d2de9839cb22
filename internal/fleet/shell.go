package fleet

import (
	"bufio"
	"embed"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

//go:embed look*.sh
var scriptFiles embed.FS

// greeting ends whatever a login prints, which may have NULs of its own.
const greeting = "bosh-dns-repair is ready"

// script is look.sh, and the files beside it that each add the functions for one subject.
var script = sync.OnceValue(func() (text string) {
	parts, _ := scriptFiles.ReadDir(".") // they are compiled in
	for _, part := range parts {
		content, _ := scriptFiles.ReadFile(part.Name())
		text += string(content)
	}
	return text + `printf '%s\0' '` + greeting + "'\n"
})

// inOneRead spares bash from reading its input a byte at a time, which costs as much as a run of dig. Nothing runs of
// a text that arrives only in part.
func inOneRead(text string) string {
	return fmt.Sprintf("LC_ALL=C; IFS= read -r -N %d script && eval \"$script\"\n%s", len(text), text)
}

const (
	// patience is how long a VM may take over one step. The script's own commands give up after 7 s.
	patience = 12 * time.Second

	mostReplyBytes = 4 << 20
	mostFrames     = 2000
	mostFileBytes  = 1 << 20 // the script cuts a larger file short
)

var errTooMuch = errors.New("it sent more than is accepted")

// shell is a bash on a VM that has been given the script.
type shell struct {
	input  io.Writer
	output *bufio.Reader
	// hangUp makes every read and write fail.
	hangUp  func()
	greeted bool
}

// frame is one piece of a reply.
type frame struct{ kind, label, body string }

// reply is the frames of one exchange, in the order sent.
type reply []frame

// call spells a call of one of the script's functions.
func call(function string, args ...string) string {
	return shellquote.Join(append([]string{function}, args...)...)
}

func (s *shell) run(calls ...string) (reply, error) {
	return s.exchange(patience, mostReplyBytes, calls)
}

func (s *shell) exchange(wait time.Duration, limit int, calls []string) (reply, error) {
	var late atomic.Bool
	watchdog := time.AfterFunc(wait, func() {
		late.Store(true)
		s.hangUp()
	})
	defer watchdog.Stop()
	frames, err := s.converse(limit, calls)
	if err != nil && late.Load() {
		return nil, &vmfacts.Unseen{Cause: vmfacts.Hung, Detail: fmt.Sprintf("no reply in %.0f s", wait.Seconds())}
	}
	return frames, err
}

func (s *shell) converse(limit int, calls []string) (reply, error) {
	// Without the redirection, a command could eat the calls that follow.
	text := "{ " + strings.Join(append(calls, "finish"), "; ") + "; } </dev/null\n"
	if !s.greeted {
		text = inOneRead(script()) + text
	}
	if _, err := io.WriteString(s.input, text); err != nil {
		return nil, err
	}
	if !s.greeted {
		s.greeted = true
		if err := skipToGreeting(s.output, limit); err != nil {
			return nil, err
		}
	}
	return readReply(s.output, limit)
}

func skipToGreeting(from *bufio.Reader, limit int) error {
	for limit > 0 {
		noise, err := readField(from, limit)
		if err != nil || strings.HasSuffix(noise, greeting) {
			return err
		}
		limit -= len(noise) + 1
	}
	return errTooMuch
}

func readReply(from *bufio.Reader, limit int) (frames reply, err error) {
	for range mostFrames {
		var fields [3]string
		for i := range fields {
			fields[i], err = readField(from, limit)
			if err != nil {
				return nil, err
			}
			limit -= len(fields[i])
		}
		if fields[0] == "end" {
			return frames, nil
		}
		frames = append(frames, frame{kind: fields[0], label: fields[1], body: fields[2]})
	}
	return nil, errTooMuch
}

func readField(from *bufio.Reader, limit int) (string, error) {
	var field strings.Builder
	for {
		chunk, err := from.ReadSlice(0)
		field.Write(chunk)
		switch {
		case field.Len() > limit+1:
			return "", errTooMuch
		case err == nil:
			return strings.TrimSuffix(field.String(), "\x00"), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		}
	}
}

func (r reply) all(kind string) (frames []frame) {
	for _, f := range r {
		if f.kind == kind {
			frames = append(frames, f)
		}
	}
	return frames
}

func (r reply) has(kind string) bool { return len(r.all(kind)) > 0 }

// one returns the first frame of that kind and label, or an empty one.
func (r reply) one(kind, label string) frame {
	for _, f := range r.all(kind) {
		if f.label == label {
			return f
		}
	}
	return frame{}
}

// result splits a command's frame. The status is -1 if the frame is absent or was cut short.
func (f frame) result() (output string, status int) {
	end := strings.LastIndexByte(f.body, '\n')
	status, err := strconv.Atoi(f.body[end+1:])
	if end < 0 || err != nil {
		return f.body, -1
	}
	return f.body[:end], status
}

// noSecrets knows no value, and masks what has the shape of a credential.
var noSecrets secret.Set

// tidy makes text from elsewhere one short line that holds no credential, and cannot steer a terminal.
func tidy(text string) string {
	var line strings.Builder
	for _, r := range words.Clip(strings.Join(strings.Fields(noSecrets.Redact(text)), " ")) {
		if unicode.IsPrint(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return line.String()
}
