package remote

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// talk joins the two sides by pipes, and returns what the near side showed.
func talk(ctx context.Context, request Request, run func(context.Context, *Far) int) (shown string, code int) {
	farIn, nearOut := io.Pipe()
	nearIn, farOut := io.Pipe()
	defer nearOut.Close()
	go func() {
		defer farOut.Close()
		serve(farIn, farOut, func(ctx context.Context, far *Far) Answer { return Answer{ExitCode: run(ctx, far)} })
	}()
	var screen bytes.Buffer
	console := Console{Stdout: &screen, Stderr: &screen, ReadLine: func() string { return "yes\n" }}
	answer, _ := converse(ctx, nearOut, nearIn, request, console)
	return screen.String(), answer.ExitCode
}

func fetch(far *Far, path string) ([]byte, error) {
	file, err := far.Open(files.Records, path)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(file)
}

func TestALargeFileArrivesWhole(t *testing.T) {
	for _, size := range []int{0, pieceSize, 2*pieceSize + 1} {
		path := t.TempDir() + "/large"
		content := bytes.Repeat([]byte("abcdefg"), size)[:size]
		succeed(t, os.WriteFile(path, content, 0o600))
		talk(t.Context(), Request{Reads: []string{path}}, func(_ context.Context, far *Far) int {
			got, err := fetch(far, path)
			if err != nil || !bytes.Equal(got, content) {
				t.Errorf("got %d of %d bytes, and %v", len(got), size, err)
			}
			return 0
		})
	}
}

func TestTextKeepsItsOrderAndBytes(t *testing.T) {
	shown, code := talk(t.Context(), Request{Args: []string{"caf\xe9"}}, func(_ context.Context, far *Far) int {
		console := far.Console()
		fmt.Fprint(console.Stdout, far.Args[0])
		fmt.Fprint(console.Stderr, "? ")
		fmt.Fprint(console.Stdout, console.ReadLine())
		return 14
	})
	if shown != "caf\xe9? yes\n" || code != 14 {
		t.Errorf("got %q and %d", shown, code)
	}
}

func TestTheDirectorGetsOnlyTheFilesThatWereNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, os.Mkdir("vms", 0o700), os.WriteFile("vms/a", []byte("held"), 0o600),
		os.WriteFile("private", nil, 0o600))
	request := Request{Reads: []string{"vms", "absent"}, Writes: []string{"plan"}}
	talk(t.Context(), request, func(_ context.Context, far *Far) int {
		paths, _ := far.List(files.Records, "vms")
		held, err := fetch(far, "vms/a")
		if len(paths) != 1 || !far.Has("vms/a") || string(held) != "held" || far.Write("plan", held, 0o600) != nil {
			t.Errorf("got %q, %q and %v", paths, held, err)
		}
		if _, err := fetch(far, "absent"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a missing file: %v", err)
		}
		for _, path := range []string{"private", "vms/../private", "plan"} {
			if _, err := fetch(far, path); err == nil {
				t.Errorf("%s was read", path)
			}
		}
		if far.Write("vms/a", nil, 0o600) == nil {
			t.Error("an input was overwritten")
		}
		return 0
	})
}

func TestHeartbeatsKeepAQuietRunGoingUntilItIsInterrupted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		start := time.Now()
		shown, code := talk(ctx, Request{}, func(ctx context.Context, far *Far) int {
			<-ctx.Done()
			fmt.Fprint(far.Console().Stdout, time.Since(start))
			return 130
		})
		if shown != "1h0m0s" || code != 130 {
			t.Errorf("got %q and %d", shown, code)
		}
	})
}

func TestADeadLinkEndsTheFarSideThoughNobodyReadsItsText(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, link := net.Pipe()
		defer near.Close()
		go func() { _ = gob.NewEncoder(near).Encode(toDirector{Request: &Request{}}) }()
		start := time.Now()
		serve(link, link, func(ctx context.Context, far *Far) Answer {
			for ctx.Err() == nil {
				fmt.Fprint(far.Console().Stderr, "Verifying")
				time.Sleep(time.Second)
			}
			return Answer{}
		})
		if took := time.Since(start); took < silenceLimit || took > 20*time.Second {
			t.Errorf("it ended after %s of virtual time", took)
		}
	})
}

func TestAnAPIOutOfTheDirectorsReachIsTriedOnLoopback(t *testing.T) {
	var dialled []string
	dial := orLoopback(hostOf("https://bosh.test:25555"), func(_ context.Context, _, address string) (net.Conn, error) {
		dialled = append(dialled, address)
		return nil, errors.New(address)
	})
	_, err := dial(t.Context(), "tcp", "bosh.test:8443")
	_, _ = dial(t.Context(), "tcp", "other.test:443")
	if fmt.Sprint(dialled, err) != "[bosh.test:8443 127.0.0.1:8443 other.test:443] bosh.test:8443" {
		t.Errorf("dialled %v, and got %v", dialled, err)
	}
}
