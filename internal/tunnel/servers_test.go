package tunnel

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cloudfoundry/go-socks5"
	"golang.org/x/crypto/ssh"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve handles connections on loopback until the test ends, and returns its address.
func serve(t *testing.T, handle func(net.Conn)) string {
	t.Helper()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	context.AfterFunc(t.Context(), func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(t.Context(), func() { _ = conn.Close() })
			go handle(conn)
		}
	}()
	return listener.Addr().String()
}

func echoServer(t *testing.T) string {
	t.Helper()
	return serve(t, func(conn net.Conn) { _, _ = io.Copy(conn, conn) })
}

// socksServer takes the login user:hunter2, and counts the connections that it carries.
func socksServer(t *testing.T, carried *atomic.Int32) string {
	t.Helper()
	server := must(socks5.New(&socks5.Config{
		Credentials: socks5.StaticCredentials{"user": "hunter2"}, Logger: log.New(io.Discard, "", 0),
		Dial: func(_ context.Context, network, address string) (net.Conn, error) {
			carried.Add(1)
			return net.Dial(network, address)
		},
	}))
	return serve(t, func(conn net.Conn) { _ = server.ServeConn(conn) })
}

// jumpbox is an SSH server that forwards ports for the user "jumpbox".
type jumpbox struct {
	address, keyPath string
	logins, carried  atomic.Int32
	down, frozen     atomic.Bool
}

func (j *jumpbox) url(user string) string {
	return "ssh+socks5://" + user + j.address + "?private-key=" + j.keyPath
}

// freezable drops what is written once the jumpbox is frozen, as a broken network would.
type freezable struct {
	net.Conn
	frozen *atomic.Bool
}

func (f freezable) Write(data []byte) (int, error) {
	if f.frozen.Load() {
		return len(data), nil
	}
	return f.Conn.Write(data)
}

func newJumpbox(t *testing.T) *jumpbox {
	t.Helper()
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	signer := must(ssh.NewSignerFromKey(key))
	box := &jumpbox{keyPath: filepath.Join(t.TempDir(), "key")}
	// As pasted from a YAML file on Windows.
	pasted := "\ufeff  " + strings.ReplaceAll(string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, "")))), "\n",
		"\r\n  ")
	if err := os.WriteFile(box.keyPath, []byte(pasted), 0o600); err != nil {
		t.Fatal(err)
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(who ssh.ConnMetadata,
		offered ssh.PublicKey) (*ssh.Permissions, error) {
		if who.User() != "jumpbox" || string(offered.Marshal()) != string(signer.PublicKey().Marshal()) {
			return nil, errors.New("unknown")
		}
		box.logins.Add(1)
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(signer)
	box.address = serve(t, func(conn net.Conn) {
		defer conn.Close()
		if box.down.Load() {
			return
		}
		if _, channels, requests, err := ssh.NewServerConn(freezable{conn, &box.frozen}, config); err == nil {
			go ssh.DiscardRequests(requests)
			for request := range channels {
				go box.forward(request)
			}
		}
	})
	return box
}

func (j *jumpbox) forward(request ssh.NewChannel) {
	var target struct {
		Host string
		Port uint32
		Rest []byte `ssh:"rest"`
	}
	_ = ssh.Unmarshal(request.ExtraData(), &target)
	conn, err := net.Dial("tcp", net.JoinHostPort(target.Host, strconv.Itoa(int(target.Port))))
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	defer conn.Close()
	j.carried.Add(1)
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	go func() {
		_, _ = io.Copy(channel, conn)
		_ = channel.Close()
	}()
	_, _ = io.Copy(conn, channel)
}
