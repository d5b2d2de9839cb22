package remote

import (
	"io"
	"io/fs"
	"slices"
	"sync"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

const pieceSize = 2 << 20

// desk answers the far side's calls. It touches only the files that the operator named, whatever is asked for.
type desk struct {
	readLine func() string
	writes   []string

	mutex sync.Mutex
	reads []string // grows by the files of each folder that is listed
	// open holds each file that is partly read, under the id of the call that last read from it.
	open map[int]io.ReadCloser
}

func newDesk(request Request, console Console) *desk {
	return &desk{
		readLine: console.ReadLine, writes: request.Writes, reads: slices.Clone(request.Reads),
		open: map[int]io.ReadCloser{},
	}
}

func (d *desk) carryOut(asked call) (reply, error) {
	var here files.Local
	d.mutex.Lock()
	mayRead := slices.Contains(d.reads, asked.Path)
	begun := d.open[asked.Rest]
	delete(d.open, asked.Rest)
	d.mutex.Unlock()
	mayWrite := slices.Contains(d.writes, asked.Path)

	switch {
	case asked.Operation == readLine:
		return reply{Content: []byte(d.readLine())}, nil
	case asked.Operation == listFiles && mayRead:
		return d.list(asked)
	case asked.Operation == openFile && mayRead:
		file, err := here.Open(asked.Kind, asked.Path)
		if err != nil {
			return reply{}, err
		}
		return d.nextPiece(file, asked.ID)
	case asked.Operation == readRest && begun != nil:
		return d.nextPiece(begun, asked.ID)
	case asked.Operation == inspectFile && mayWrite:
		return reply{HoldsOther: here.HoldsOther(asked.Kind, asked.Path, asked.Tag)}, nil
	case asked.Operation == writeFile && mayWrite:
		return reply{}, here.Write(asked.Path, asked.Content, asked.Mode&0o644)
	}
	return reply{}, fs.ErrPermission
}

func (d *desk) list(asked call) (reply, error) {
	paths, err := files.Local{}.List(asked.Kind, asked.Path)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.reads = append(d.reads, paths...)
	return reply{Paths: paths}, err
}

func (d *desk) nextPiece(file io.ReadCloser, id int) (reply, error) {
	piece, err := io.ReadAll(io.LimitReader(file, pieceSize))
	if err != nil || len(piece) < pieceSize {
		_ = file.Close()
		return reply{Content: piece}, err
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.open[id] = file
	return reply{Content: piece, Rest: id}, nil
}
