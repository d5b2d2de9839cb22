package remote

import (
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

const pieceSize = 2 << 20

// callHandler answers the far side's calls. It touches only the files that the operator named, whatever is asked for.
type callHandler struct {
	readLine func() string
	writes   []string

	mutex sync.Mutex
	reads []string // grows by the files of each folder that is listed
	// open holds each file that is partly read, under the id of the call that last read from it.
	open map[int]io.ReadCloser
}

func newCallHandler(request Request, console Console) *callHandler {
	return &callHandler{
		readLine: console.ReadLine, writes: request.Writes, reads: slices.Clone(request.Reads),
		open: map[int]io.ReadCloser{},
	}
}

func (h *callHandler) carryOut(asked call) (reply, error) {
	var here files.Local
	h.mutex.Lock()
	mayRead := slices.Contains(h.reads, asked.Path)
	begun := h.open[asked.Rest]
	delete(h.open, asked.Rest)
	h.mutex.Unlock()
	mayWrite := slices.Contains(h.writes, asked.Path)

	switch {
	case asked.Operation == readLine:
		return reply{Content: []byte(h.readLine())}, nil
	case asked.Operation == listFiles && mayRead:
		return h.list(asked)
	case asked.Operation == openFile && mayRead:
		file, err := here.Open(asked.Kind, asked.Path)
		if err != nil {
			return reply{}, err
		}
		return h.nextPiece(file, asked.ID)
	case asked.Operation == readRest && begun != nil:
		return h.nextPiece(begun, asked.ID)
	case asked.Operation == inspectFile && mayWrite:
		return reply{HoldsOther: here.HoldsOther(asked.Kind, asked.Path, asked.Tag)}, nil
	case asked.Operation == writeFile && mayWrite:
		return reply{}, here.Write(asked.Path, asked.Content, asked.Mode&0o644)
	}
	return reply{}, fs.ErrPermission
}

func (h *callHandler) list(asked call) (reply, error) {
	paths, err := files.Local{}.List(asked.Kind, asked.Path)
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.reads = append(h.reads, paths...)
	return reply{Paths: paths}, err
}

func (h *callHandler) nextPiece(file io.ReadCloser, id int) (reply, error) {
	piece, err := io.ReadAll(io.LimitReader(file, pieceSize))
	if err != nil || len(piece) < pieceSize {
		_ = file.Close()
		return reply{Content: piece}, err
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.open[id] = file
	return reply{Content: piece, Rest: id}, nil
}
