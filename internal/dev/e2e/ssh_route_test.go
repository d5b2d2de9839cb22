package e2e

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	socks "github.com/cloudfoundry/go-socks5"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/sshd"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func hopURL(jumpbox *sshd.Server, key string) string {
	return "ssh+socks5://" + jumpbox.User + "@" + jumpbox.Address() + "?private-key=" + key
}

func TestSSHGoesThroughAJumpbox(t *testing.T) {
	s := foundingOverSSH(t)
	jumpbox := startSSHD(t)
	s.operator.with("BOSH_ALL_PROXY="+hopURL(jumpbox, jumpbox.KeyFile)).run(0, "repair -n").verdict("recovered")
	equal(t, "the jumpbox was used", jumpbox.Logins() > 0, true)
	s.awaitNothingLeft()

	host, port, _ := net.SplitHostPort(s.server.Address())
	_, jumpPort, _ := net.SplitHostPort(jumpbox.Address())
	s.configure(fmt.Sprintf("Host director\nHostName %s\nPort %s\nIdentityFile %q\nProxyJump hop\nRequestTTY force\n"+
		"RemoteCommand top\nHost hop\nHostName %[1]s\nPort %[4]s\nIdentityFile %[5]q\nUserKnownHostsFile %[6]q",
		host, port, s.server.KeyFile, jumpPort, jumpbox.KeyFile, jumpbox.KnownHosts))
	before := jumpbox.Logins()
	s.bare.run(0, "check --ssh director")
	equal(t, "logins by ProxyJump", jumpbox.Logins()-before, 1)
}

// OpenSSH logs in to a ProxyJump host with another ssh, which gets none of the first one's options.
func TestSSHBlamesAProxyJumpHostForItsOwnFailures(t *testing.T) {
	s := foundingOverSSH(t)
	jumpbox := startSSHD(t)
	host, port, _ := net.SplitHostPort(jumpbox.Address())
	jump := func(key, knownHosts string) output {
		s.configure(fmt.Sprintf("Host hop\nHostName %s\nPort %s\nIdentityFile %q\nUserKnownHostsFile %q",
			host, port, key, knownHosts))
		return s.operator.run(1, "check --ssh-option ProxyJump=hop")
	}
	unknown := jump(jumpbox.KeyFile, tempFile(t, "known_hosts", ""))
	contains(t, unknown.Summary, "host key of the jump host")
	contains(t, unknown.Next, "Log in to the jump host once")
	refused := jump(s.server.KeyFile, jumpbox.KnownHosts)
	contains(t, refused.Summary, "login to the jump host", "was refused")
	contains(t, refused.Next, "IdentityFile")

	must(t, os.WriteFile(s.server.AuthorizedKeys, nil, 0o600))
	contains(t, jump(jumpbox.KeyFile, jumpbox.KnownHosts).Summary, "login to "+s.target()+" was refused")
	must(t, os.WriteFile(s.server.KnownHosts, nil, 0o600))
	contains(t, jump(jumpbox.KeyFile, jumpbox.KnownHosts).Summary, "host key of "+host+" is not known")
}

func TestSSHUsesASOCKSProxyForTheHopAlone(t *testing.T) {
	s := foundingOverSSH(t)
	var carried atomic.Int32
	server, err := socks.New(&socks.Config{
		Credentials: socks.StaticCredentials{"me": "proxy/password"}, Logger: log.New(io.Discard, "", 0),
		Dial: func(_ context.Context, network, address string) (net.Conn, error) {
			carried.Add(1)
			return net.Dial(network, address)
		},
	})
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	go func() { _ = server.Serve(listener) }()

	proxy := "socks5://me:proxy%2Fpassword@" + listener.Addr().String()
	from := s.via(s.target(), s.login()...).with("BOSH_ALL_PROXY=" + proxy)
	from.run(0, "repair -n").verdict("recovered").evidence("api", "passed")
	equal(t, "connections through the proxy", carried.Load(), 1)
}

func TestSSHTakesAKeyAsPeopleSaveIt(t *testing.T) {
	s := foundingOverSSH(t)
	key := readFile(t, s.server.KeyFile)
	from := s.bare.with("TMPDIR=" + s.home)
	for name, saved := range map[string]string{
		"readable":  key,
		"from YAML": "\ufeff  " + strings.ReplaceAll(strings.TrimSpace(key), "\n", "\r\n  "),
		"from JSON": strings.ReplaceAll(key, "\n", `\n`),
	} {
		path := tempFile(t, name, saved)
		must(t, os.Chmod(path, 0o644))
		from.run(0, "history --ssh", s.target(), "--ssh-key", path)
	}
	sameSize := tempFile(t, "private", "\n"+strings.TrimSuffix(key, "\n"))
	from.run(0, "history --ssh", s.target(), "--ssh-key", sameSize)
	from.with("BOSH_DIRECTOR_SSH_KEY="+key).run(0, "history --ssh", s.target())
	from.run(10, "check --ssh", s.target(), "--ssh-key", key)
	equal(t, "copies of the key", sh(t, s.home, "ls -A"), "")
}

func TestSSHOffersTheNamedKeyBeforeAFullAgent(t *testing.T) {
	s := foundingOverSSH(t)
	folder, err := os.MkdirTemp("/tmp", "agent-") // a socket's path must be short
	must(t, err)
	defer os.RemoveAll(folder)
	socket := "SSH_AUTH_SOCK=" + folder + "/socket"
	agent := exec.Command("ssh-agent", "-D", "-a", folder+"/socket")
	must(t, agent.Start())
	defer func() {
		_ = agent.Process.Kill()
		_ = agent.Wait()
	}()
	eventually(t, "the agent", func() bool {
		conn, err := net.Dial("unix", folder+"/socket") // the file is there before the agent listens
		return err == nil && conn.Close() == nil
	})
	var config string
	for i := range 4 {
		path := filepath.Join(folder, fmt.Sprint("other", i))
		_, err := sshd.NewKey(path)
		must(t, err)
		sh(t, folder, "ssh-add -q "+path, socket)
		config += "IdentityFile " + path + "\n"
	}
	s.configure(config)
	s.operator.with(socket).run(0, "history")

	s.configure("")
	sh(t, folder, `ssh-add -qD; ssh-add -q "$KEY"`, socket, "KEY="+s.server.KeyFile)
	s.bare.with(socket).run(0, "history --ssh", s.target())
}

func TestSSHSweepsOnlyWhatACrashedRunLeft(t *testing.T) {
	s := foundingOverSSH(t)
	live := exec.Command("sh", "-c", "read -r _", "bosh-dns-repair")
	lifeline, err := live.StdinPipe()
	must(t, err)
	must(t, live.Start())
	defer func() {
		lifeline.Close()
		_ = live.Wait()
	}()
	running := fmt.Sprintf(".bosh-dns-repair.%d.aaaaaa", live.Process.Pid)
	sh(t, s.server.Home, "mkdir .bosh-dns-repair.99999999.bbbbbb .bosh-dns-repair.notes "+running+
		"; touch .bosh-dns-repair.99999999.bbbbbb/bosh-dns-repair")
	s.operator.run(0, "history")
	equal(t, "what is left", sh(t, s.server.Home, "LC_ALL=C ls -A"), running+"\n.bosh-dns-repair.notes")
}

// BenchmarkSSH runs check --ssh in turn with the two commands that it replaces.
func BenchmarkSSH(b *testing.B) {
	s := overSSH(newLab(b, postgres(b), fix.V283, fix.Healthy, standin.Options{Tick: time.Second}))
	host, port, _ := net.SplitHostPort(s.server.Address())
	s.configure(fmt.Sprintf("Host director\nHostName %s\nPort %s\nIdentityFile %q", host, port, s.server.KeyFile))
	byHand := s.bare.with("COPY=" + b.TempDir() + "/bosh-dns-repair")
	byHand.wrapper = []string{"sh", "-c", `scp -q "$0" "director:$COPY" && ssh director sudo -n "$COPY" "$@"`}
	var ours, theirs []float64
	for range samples {
		ours = append(ours, timed(b, s.operator.command("check")))
		theirs = append(theirs, timed(b, byHand.command("check")))
	}
	equal(b, "logins: one of ours, and two by hand", s.server.Logins(), 3*samples)
	b.ReportMetric(report(b, "ssh-ms", ours)/report(b, "by-hand-ms", theirs), "ratio")
}

func TestSSHLetsOpenSSHAskForAHostKeyAndAPassphrase(t *testing.T) {
	s := foundingOverSSH(t)
	must(t, os.WriteFile(s.server.KnownHosts, nil, 0o600))
	sh(t, s.home, `ssh-keygen -qp -N sesame -a 1 -f "$KEY"`, "KEY="+s.server.KeyFile)
	for _, c := range []struct {
		dialogue []string
		code     int
	}{
		{[]string{"fingerprint])? ", "no\n"}, 1},
		{[]string{"fingerprint])? ", "yes\n", "passphrase", "\x03"}, 130},
		{[]string{"passphrase", "sesame\n"}, 10},
	} {
		check, terminal := startWithTerminal(s.operator, "--json check")
		for exchange := range slices.Chunk(c.dialogue, 2) {
			var screen []byte
			for buffer := make([]byte, 4096); !strings.Contains(string(screen), exchange[0]); {
				n, err := terminal.Read(buffer)
				must(t, err)
				screen = append(screen, buffer[:n]...)
			}
			_, err := terminal.WriteString(exchange[1])
			must(t, err)
		}
		check.finish(c.code)
	}
	s.awaitNothingLeft()
}
