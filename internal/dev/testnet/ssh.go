//go:build linux

package testnet

import (
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"sync"
	"sync/atomic"

	"golang.org/x/crypto/ssh"
)

const homes = "var/vcap/bosh_ssh/"

// hostKey is RSA, the only kind that an agent reports.
var hostKey = sync.OnceValues(func() (ssh.Signer, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	return ssh.NewSignerFromKey(key)
})

// addUser is the agent's "setup". It returns the host's key.
func (vm *VM) addUser(name, publicKey string) (string, error) {
	key, _, _, _, keyErr := ssh.ParseAuthorizedKey([]byte(publicKey))
	signer, signerErr := hostKey()
	if err := errors.Join(keyErr, signerErr); err != nil {
		return "", err
	}
	if _, exists := vm.users.LoadOrStore(name, string(key.Marshal())); exists {
		return "", fmt.Errorf("useradd: user '%s' already exists", name)
	}
	return string(ssh.MarshalAuthorizedKey(signer.PublicKey())), vm.root.MkdirAll(homes+name, 0o700)
}

// removeUsers is the agent's "cleanup".
func (vm *VM) removeUsers(pattern string) error {
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	for _, name := range vm.Users() {
		if matcher.MatchString(name) {
			vm.users.Delete(name)
			err = errors.Join(err, vm.root.RemoveAll(homes+name))
		}
	}
	return err
}

func (vm *VM) startSSH() error {
	signer, err := hostKey()
	if err != nil {
		return err
	}
	config := &ssh.ServerConfig{
		PublicKeyCallback: func(client ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
			if key, _ := vm.users.Load(client.User()); key != string(offered.Marshal()) {
				return nil, errors.New("permission denied")
			}
			return &ssh.Permissions{}, nil
		},
	}
	config.AddHostKey(signer)
	h := vm.host
	listener, err := h.listen(vm.IP + ":22")
	if err != nil {
		return err
	}
	vm.sockets = append(vm.sockets, listener)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go h.serveSSH(counted{conn, &vm.Sent}, config)
		}
	}()
	return nil
}

type counted struct {
	net.Conn
	sent *atomic.Int64
}

func (c counted) Write(chunk []byte) (int, error) {
	c.sent.Add(int64(len(chunk)))
	return c.Conn.Write(chunk)
}

func (h *host) serveSSH(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		if channel, requests, err := opening.Accept(); err == nil {
			go h.serveSession(channel, requests)
		}
	}
}

func (h *host) serveSession(channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var exec struct{ Command string }
		runs := request.Type == "exec" && ssh.Unmarshal(request.Payload, &exec) == nil
		_ = request.Reply(runs, nil)
		if runs {
			go ssh.DiscardRequests(requests)
			status := struct{ Status uint32 }{uint32(h.execute(exec.Command, channel))}
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status))
			return
		}
	}
}

func (h *host) execute(line string, channel ssh.Channel) (status int) {
	command := h.Command("bash", "-c", line)
	command.Stdout = channel
	command.Stderr = channel.Stderr()
	input, err := command.StdinPipe()
	if err != nil || command.Start() != nil {
		return 127
	}
	go func() {
		_, _ = io.Copy(input, channel)
		_ = input.Close()
	}()
	_ = command.Wait()
	return command.ProcessState.ExitCode()
}
