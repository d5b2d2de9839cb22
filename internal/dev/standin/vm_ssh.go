package standin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// uplink is a connection from a machine's SSH server.
type uplink struct {
	net.Conn
	machine *Machine
}

func (u uplink) Write(chunk []byte) (int, error) {
	u.machine.Sent.Add(int64(len(chunk)))
	return u.Conn.Write(chunk)
}

// SSHAddress is where the machine's SSH server listens. It cannot have port 22, so its agent reports this whole.
func (m *Machine) SSHAddress() string { return m.sshd.Addr().String() }

// HostKey returns what the machine's agent reports.
func (m *Machine) HostKey() string {
	return string(ssh.MarshalAuthorizedKey(m.fleet.hostKey.PublicKey()))
}

// BlockSSH closes the SSH port.
func (m *Machine) BlockSSH() { _ = m.sshd.Close() }

// ChangeHostKey makes the SSH server show a key that the agent does not report.
func (m *Machine) ChangeHostKey() (err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.hostKey, err = newHostKey()
	return err
}

// Users lists the machine's temporary users.
func (m *Machine) Users() []string {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Sorted(maps.Keys(m.users))
}

// AddUser is the agent's "setup". The user's home is bosh_ssh/NAME under the root.
func (m *Machine) AddUser(name, publicKey string) error {
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(publicKey))
	if err != nil {
		return err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.Windows.Load() {
		//nolint:staticcheck // the agent's words
		return errors.New("Action Failed ssh: Setting ssh public key: OpenSSH is not running")
	}
	if m.users[name] != nil {
		return fmt.Errorf("useradd: user '%s' already exists", name)
	}
	m.users[name] = key
	return os.MkdirAll(m.Path("bosh_ssh/"+name), 0o700)
}

// removeUsers is the agent's "cleanup". An empty pattern matches everybody.
func (m *Machine) removeUsers(pattern string) error {
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for name := range m.users {
		if !strings.HasPrefix(name, "bosh_") || !matcher.MatchString(name) {
			continue
		}
		if m.BusyUsers.Add(-1) >= 0 {
			return fmt.Errorf("userdel: user %s is currently used by process 4711", name)
		}
		delete(m.users, name)
		err = errors.Join(err, os.RemoveAll(m.Path("bosh_ssh/"+name)))
	}
	return err
}

func (m *Machine) serveSSH(conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(m.power, func() { _ = conn.Close() })()
	config := &ssh.ServerConfig{
		PublicKeyCallback: m.authenticate,
		BannerCallback:    func(ssh.ConnMetadata) string { return "Unauthorized use is strictly prohibited.\n" },
	}
	m.mutex.Lock()
	config.AddHostKey(m.hostKey)
	m.mutex.Unlock()
	_, channels, requests, err := ssh.NewServerConn(uplink{conn, m}, config)
	if err != nil {
		return
	}
	m.Logins.Add(1)
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		channel, requests, err := opening.Accept()
		if err == nil {
			go m.serveSession(channel, requests)
		}
	}
}

func (m *Machine) authenticate(client ssh.ConnMetadata, offered ssh.PublicKey) (*ssh.Permissions, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	key := m.users[client.User()]
	if key == nil || m.RefuseLogins.Load() || !bytes.Equal(key.Marshal(), offered.Marshal()) {
		return nil, errors.New("permission denied")
	}
	return &ssh.Permissions{}, nil
}

func (m *Machine) serveSession(channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var exec struct{ Command string }
		runs := request.Type == "exec" && ssh.Unmarshal(request.Payload, &exec) == nil
		_ = request.Reply(runs, nil)
		if runs && !m.HangShell.Load() {
			status := struct{ Status uint32 }{uint32(m.serveCommand(exec.Command, channel))}
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status))
			return
		}
	}
}

func (m *Machine) serveCommand(line string, channel ssh.Channel) (status int) {
	if copied, imitates := m.recordings.Load(imitationKey{}); imitates {
		return copied.(*imitation).serve(m, line, channel)
	}
	if m.fleet.Replays.Load() {
		return m.replay(line, channel, channel.Stderr())
	}
	return m.execute(line, channel, channel.Stderr())
}

func (m *Machine) execute(line string, client io.ReadWriter, stderr io.Writer) (status int) {
	if m.NoSudo.Load() {
		_, _ = io.WriteString(stderr, "sudo: a password is required\n")
		return 1
	}
	command := m.command(line)
	command.Stdout = client
	command.Stderr = stderr
	input, err := command.StdinPipe()
	if err != nil || command.Start() != nil {
		return 127
	}
	go func() {
		_, _ = io.Copy(input, client)
		_ = input.Close()
	}()
	_ = command.Wait()
	return command.ProcessState.ExitCode()
}
