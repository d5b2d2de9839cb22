package standin

import (
	"bytes"
	"io"
	"sync"
	"time"
)

// recording is one command as a machine really ran it, with this machine's cores to itself.
type recording struct {
	mutex  sync.Mutex
	beats  []beat
	status int

	heard  []byte
	lastAt time.Time
}

// beat is one piece of output: the input that it waited for, and how long it then took.
type beat struct {
	input, output []byte
	took          time.Duration
}

// recorder notes what passes between a command and its client.
type recorder struct {
	client io.ReadWriter
	*recording
}

func (r recorder) Read(buffer []byte) (int, error) {
	n, err := r.client.Read(buffer)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if n > 0 {
		r.heard = append(r.heard, buffer[:n]...)
		r.lastAt = time.Now()
	}
	return n, err
}

func (r recorder) Write(chunk []byte) (int, error) {
	r.mutex.Lock()
	r.beats = append(r.beats, beat{input: r.heard, output: bytes.Clone(chunk), took: time.Since(r.lastAt)})
	r.heard = nil
	r.lastAt = time.Now()
	r.mutex.Unlock()
	return r.client.Write(chunk)
}

// replay runs a command for real the first time, one machine at a time. After that it gives the same output after
// the same delays, without the work.
func (m *Machine) replay(line string, client io.ReadWriter, stderr io.Writer) (status int) {
	if earlier, recorded := m.recordings.Load(line); recorded {
		return earlier.(*recording).play(client)
	}
	m.fleet.recording.Lock()
	defer m.fleet.recording.Unlock()
	first := &recording{lastAt: time.Now()}
	first.status = m.execute(line, recorder{client, first}, stderr)
	m.recordings.Store(line, first)
	return first.status
}

// play fails unless the client says just what it said before.
func (r *recording) play(client io.ReadWriter) (status int) {
	due := time.Now()
	for _, beat := range r.beats {
		if len(beat.input) > 0 {
			input := make([]byte, len(beat.input))
			if _, err := io.ReadFull(client, input); err != nil || !bytes.Equal(input, beat.input) {
				return 1
			}
			due = time.Now()
		}
		due = due.Add(beat.took)
		time.Sleep(time.Until(due))
		if _, err := client.Write(beat.output); err != nil {
			return 1
		}
	}
	return r.status
}
