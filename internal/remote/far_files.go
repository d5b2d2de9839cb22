package remote

import (
	"io"
	"io/fs"
	"slices"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// Has implements files.Elsewhere.
func (f *Far) Has(path string) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Contains(f.Reads, path) || slices.Contains(f.Writes, path)
}

// List implements files.Machine.
func (f *Far) List(kind files.Kind, path string) ([]string, error) {
	answer, err := f.ask(call{Operation: listFiles, Kind: kind, Path: path}, f.interrupted)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.Reads = append(f.Reads, answer.Paths...)
	return answer.Paths, err
}

// Open implements files.Machine.
func (f *Far) Open(kind files.Kind, path string) (io.ReadCloser, error) {
	first, err := f.ask(call{Operation: openFile, Kind: kind, Path: path}, f.interrupted)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(&farFile{far: f, piece: first}), nil
}

// farFile fetches a file piece by piece, since the director has little memory to spare.
type farFile struct {
	far   *Far
	piece reply
}

func (file *farFile) Read(buffer []byte) (int, error) {
	for len(file.piece.Content) == 0 {
		if file.piece.Rest == 0 {
			return 0, io.EOF
		}
		next, err := file.far.ask(call{Operation: readRest, Rest: file.piece.Rest}, file.far.interrupted)
		if err != nil {
			return 0, err
		}
		file.piece = next
	}
	n := copy(buffer, file.piece.Content)
	file.piece.Content = file.piece.Content[n:]
	return n, nil
}

// Write implements files.Machine. It goes ahead after an interrupt, as it would on the VM, where metrics record one.
func (f *Far) Write(path string, content []byte, mode fs.FileMode) error {
	_, err := f.ask(call{Operation: writeFile, Path: path, Content: content, Mode: mode}, f.lost)
	return err
}

// HoldsOther implements files.Machine. Without an answer, it errs on the side of leaving the file alone.
func (f *Far) HoldsOther(kind files.Kind, path, tag string) bool {
	answer, err := f.ask(call{Operation: inspectFile, Kind: kind, Path: path, Tag: tag}, f.lost)
	return err != nil || answer.HoldsOther
}

func (f *Far) ask(asked call, giveUp <-chan struct{}) (reply, error) {
	select {
	case answer := <-f.post(asked):
		return answer, answer.Failure.unpack()
	case <-giveUp:
		return reply{}, fault.Interruption()
	}
}

// post returns where the reply will arrive.
func (f *Far) post(asked call) <-chan reply {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.lastID++
	asked.ID = f.lastID
	arrival := make(chan reply, 1)
	f.waiting[asked.ID] = arrival
	f.outbox.post(fromDirector{Call: &asked})
	return arrival
}

func (f *Far) deliver(answer reply) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if arrival, known := f.waiting[answer.ID]; known {
		delete(f.waiting, answer.ID)
		arrival <- answer
	}
}
