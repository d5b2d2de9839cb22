package fleet

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"
	"github.com/google/go-cmp/cmp"
	"github.com/kballard/go-shellquote"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/sshd"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/tunnel"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const oneRecord = `{"version":7,"records":[["127.10.0.9","u1.web.default.shop.bosh"]],` +
	`"record_keys":["id","instance_group","network","deployment","ip","domain"],` +
	`"record_infos":[["u1","web","default","shop","127.10.0.9","bosh"]]}`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func newMachine(t *testing.T) *standin.Machine {
	if testing.Short() {
		t.Skip("it needs servers")
	}
	t.Parallel()
	fleet, err := standin.NewFleet(t.TempDir())
	must(t, err)
	t.Cleanup(fleet.Close)
	vm := sqlfixtures.VM{Deployment: "shop", Group: "web", UUID: "u1", AgentID: "a1", IP: "127.10.0.9"}
	machine, err := fleet.Add(vm, []byte(oneRecord))
	must(t, err)
	must(t, machine.Write(standin.VMAliases, `{"web.internal":["*.web.default.shop.bosh"]}`))
	machine.RestartDNS()
	return machine
}

func newTestLook(t *testing.T, options Options) *look {
	r, err := newLook(nil, nil, options)
	must(t, err)
	t.Cleanup(r.route.close)
	return r
}

func startSSHD(t *testing.T, settings ...string) *sshd.Server {
	server, err := sshd.Start(settings...)
	must(t, err)
	t.Cleanup(server.Stop)
	return server
}

// startAgent returns the socket of an SSH agent that holds those keys.
func startAgent(t *testing.T, keyFiles ...string) string {
	keys := agent.NewKeyring()
	for _, path := range keyFiles {
		text, err := os.ReadFile(path)
		must(t, err)
		key, err := ssh.ParseRawPrivateKey(text)
		must(t, err)
		must(t, keys.Add(agent.AddedKey{PrivateKey: key}))
	}
	folder, err := os.MkdirTemp("/tmp", "agent-") // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	listener, err := net.Listen("unix", folder+"/socket")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_ = agent.ServeAgent(keys, conn) // until the client hangs up
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// admit does what the agent's "setup" does.
func admit(t *testing.T, r *look, machine *standin.Machine) (user string, host boshdirector.SSHResp) {
	user = newUser()
	must(t, machine.AddUser(user, r.key.public))
	return user, boshdirector.SSHResp{ID: machine.UUID, IP: machine.SSHAddress(), HostPublicKey: machine.HostKey()}
}

func TestALookThroughOpenSSH(t *testing.T) {
	machine := newMachine(t)
	// As on a stemcell, the server has several keys and the agent reports only the RSA one.
	rsaKey := filepath.Join(t.TempDir(), "rsa")
	pinned := writeRSAKey(t, rsaKey)
	server := startSSHD(t, "HostKey "+rsaKey)
	// This keeps the script away from the real /var/vcap and the real resolver.
	must(t, server.Replace("sudo", `echo 'Last login: never'; shift; exec /usr/bin/env -i `+
		shellquote.Join(machine.Environment()...)+` "$@"`))
	r := newTestLook(t, Options{Questions: Questions{Names: []string{"web.internal", "gone.bosh"}}})
	host := boshdirector.SSHResp{ID: machine.UUID, IP: server.Address(), HostPublicKey: pinned}

	_, err := r.logIn(t.Context(), server.User, host, member{})
	same(t, "with an unknown key", asUnseen(err).Cause, vmfacts.LoginRefused)

	must(t, os.WriteFile(server.AuthorizedKeys, []byte(r.key.public), 0o600))
	seen, err := r.logIn(t.Context(), server.User, host, member{})
	must(t, err)
	found := vmfacts.Answer{Status: vmfacts.NoError, Addresses: []string{"127.10.0.9"}}
	web, gone := seen.Lookups[0], seen.Lookups[1]
	same(t, "the name that exists", []vmfacts.Answer{web.BoshDNS, web.System}, []vmfacts.Answer{found, found})
	same(t, "the other", fmt.Sprint(gone.BoshDNS, gone.System), "{NXDOMAIN []} {NOT-FOUND []}")
	same(t, "the hops", fmt.Sprintln(web.Path[0].Hop, web.Path[1].Hop, web.Path[2].Hop), "hosts system bosh-dns\n")
	same(t, "the version", seen.Records.Version, 7)
	same(t, "stale", seen.BoshDNS.Stale, false)
	same(t, "monit", seen.BoshDNS.Monit.Server, vmfacts.Running)
	same(t, "certificates", len(seen.certificates), 8)

	host.HostPublicKey = machine.HostKey()
	_, err = r.logIn(t.Context(), server.User, host, member{})
	same(t, "with another host key", asUnseen(err).Cause, vmfacts.WrongHostKey)
	same(t, "logins", server.Logins(), 1)
}

func TestASiblingIsNotTakenForTheVM(t *testing.T) {
	sibling := newMachine(t)
	r := newTestLook(t, Options{})
	user, host := admit(t, r, sibling)
	host.ID = "u2"
	_, err := r.logIn(t.Context(), user, host, member{})
	same(t, "with the sibling's id", asUnseen(err).Cause, vmfacts.WrongInstance)

	id, err := os.ReadFile(sibling.Path("instance/id"))
	must(t, err)
	must(t, os.Remove(sibling.Path("instance/id")))
	_, err = r.logIn(t.Context(), user, host, member{})
	must(t, err)

	must(t, os.WriteFile(sibling.Path("instance/id"), id, 0o600))
	must(t, os.WriteFile(sibling.Path("jobs/bosh-dns/config/config.json"), []byte("{"), 0o600))
	_, err = r.logIn(t.Context(), user, host, member{})
	same(t, "with the sibling's bad config", asUnseen(err).Cause, vmfacts.WrongInstance)
}

func TestARefusalIsToldFromSilence(t *testing.T) {
	machine := newMachine(t)
	machine.BlockSSH()
	gateway := startSSHD(t, "AllowTcpForwarding yes")
	proxyAt := func(url string) tunnel.Dialer {
		dial, err := tunnel.New("BOSH_ALL_PROXY", url, "", &secret.Set{})
		must(t, err)
		return dial
	}
	overSSH := func(jumpbox string) tunnel.Dialer {
		return proxyAt("ssh+socks5://" + gateway.User + "@" + jumpbox + "?private-key=" + gateway.KeyFile)
	}
	silence := func(context.Context, string, string) (net.Conn, error) { return nil, os.ErrDeadlineExceeded }
	r := newTestLook(t, Options{})
	user, host := admit(t, r, machine)
	for name, test := range map[string]struct {
		dial  tunnel.Dialer
		cause vmfacts.Cause
	}{
		"directly":               {nil, vmfacts.PortClosed},
		"through a jumpbox":      {overSSH(gateway.Address()), vmfacts.PortClosed},
		"a jumpbox that is down": {overSSH(machine.SSHAddress()), vmfacts.PortBlocked},
		"a proxy that is down":   {proxyAt("socks5://" + machine.SSHAddress()), vmfacts.PortBlocked},
		"no answer":              {silence, vmfacts.PortBlocked},
	} {
		r.route.proxy = test.dial
		_, err := r.logIn(t.Context(), user, host, member{})
		same(t, fmt.Sprint(name, ": ", err), asUnseen(err).Cause, test.cause)
	}
}

// This needs no server of the system's, so that it is among the quick tests.
func TestOnlyThePinnedHostKeyIsOfferedALogin(t *testing.T) {
	r := newTestLook(t, Options{})
	other, err := newLoginKey()
	must(t, err)
	var offers atomic.Int64
	config := &ssh.ServerConfig{PublicKeyCallback: func(ssh.ConnMetadata, ssh.PublicKey) (*ssh.Permissions, error) {
		offers.Add(1)
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(other.signer)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _, _, _ = ssh.NewServerConn(conn, config)
		}
	}()

	host := boshdirector.SSHResp{IP: listener.Addr().String(), HostPublicKey: r.key.public}
	_, err = r.connect(t.Context(), newUser(), host)
	same(t, "connected with another key pinned", err == nil, false)
	same(t, "the cause", asUnseen(err).Cause, vmfacts.WrongHostKey)
	same(t, "logins offered", offers.Load(), 0)

	host.HostPublicKey = other.public
	connection, err := r.connect(t.Context(), newUser(), host)
	must(t, err)
	must(t, connection.Close())
}

func TestALookThroughAGateway(t *testing.T) {
	machine := newMachine(t)
	gateway := startSSHD(t, "AllowTcpForwarding yes")
	otherKey := filepath.Join(t.TempDir(), "other")
	writeRSAKey(t, otherKey)
	rightAgent := startAgent(t, otherKey, gateway.KeyFile)
	for name, test := range map[string]struct {
		wanted Gateway
		named  string // by the director
		logins int
		cause  vmfacts.Cause
	}{
		"the operator's": {Gateway{Host: gateway.Address(), KeyPath: gateway.KeyFile}, "127.0.0.1:1", 1, ""},
		"the director's": {Gateway{KeyPath: gateway.KeyFile}, gateway.Address(), 1, ""},
		"disabled":       {Gateway{Disabled: true}, gateway.Address(), 0, ""},
		"with no key":    {Gateway{}, gateway.Address(), 0, vmfacts.NoGateway},

		"by the agent":             {Gateway{AgentSocket: rightAgent}, gateway.Address(), 1, ""},
		"an agent with other keys": {Gateway{AgentSocket: startAgent(t, otherKey)}, gateway.Address(), 0, vmfacts.NoGateway},
		"a named key goes alone": {
			Gateway{KeyPath: otherKey, AgentSocket: rightAgent}, gateway.Address(), 0, vmfacts.NoGateway,
		},
	} {
		r := newTestLook(t, Options{Gateway: test.wanted})
		user, host := admit(t, r, machine)
		host.GatewayHost = test.named
		host.GatewayUser = gateway.User
		before := gateway.Logins()
		for range 2 {
			var cause vmfacts.Cause
			if _, err := r.logIn(t.Context(), user, host, member{}); err != nil {
				cause = asUnseen(err).Cause
			}
			same(t, name, cause, test.cause)
		}
		same(t, name+": logins to the gateway", gateway.Logins()-before, test.logins)
	}
}

func TestNoSecretLeavesTheVM(t *testing.T) {
	machine := newMachine(t)
	certificate := standin.VMCertificates + "api/server.crt"
	key := machine.Read(standin.VMCertificates + "api/server.key")
	must(t, machine.Write(certificate, key+machine.Read(certificate)+key))
	must(t, machine.Write("look.sh", script()+"settings; finish"))
	output, err := machine.Run("bash look.sh")
	must(t, err)
	same(t, "certificates sent", strings.Count(output, "BEGIN CERTIFICATE"), 8)
	same(t, "a key was sent", strings.Contains(output, strings.Split(key, "\n")[1]), false)

	must(t, machine.Write(standin.VMHandlers, fmt.Sprintf(
		`[{"domain":"corp.","source":{"type":"http","url":"http://me:hush@%s/?token=hush"}}]`, machine.SSHAddress())))
	r := newTestLook(t, Options{})
	user, host := admit(t, r, machine)
	seen, err := r.logIn(t.Context(), user, host, member{})
	must(t, err)
	same(t, "the handler", seen.BoshDNS.Handlers[0].Upstreams, []vmfacts.Upstream{{Address: machine.SSHAddress()}})
	facts, err := json.Marshal(seen.VM)
	must(t, err)
	same(t, "the URL's secret was kept", strings.Contains(string(facts), "hush"), false)
}

func TestWhatAVMHoldsIsNeverRun(t *testing.T) {
	machine := newMachine(t)
	config := strings.Replace(machine.Read(standin.VMConfig), "instance/dns/records.json", "a b'$(: >ran)\\n.json", 1)
	must(t, machine.Write(standin.VMConfig, config))
	must(t, machine.Write("a b'$(: >ran)\n.json", oneRecord))
	must(t, machine.Write("jobs/odd \x1b[2J/dns/aliases.json", "{\"$(: >ran)\":[]}\x00end\x00\x00\x00"))
	r := newTestLook(t, Options{})
	user, host := admit(t, r, machine)
	seen, err := r.logIn(t.Context(), user, host, member{})
	must(t, err)
	same(t, "the version", seen.Records.Version, 7)
	same(t, "the odd file", seen.BoshDNS.AliasFiles[1],
		vmfacts.AliasFile{Path: `/var/vcap/jobs/odd \x1b[2J/dns/aliases.json`, Text: `{"$(: >ran)":[]}?`})
	_, err = os.Stat(machine.Path("ran"))
	same(t, "nothing ran", os.IsNotExist(err), true)
}

func writeRSAKey(t *testing.T, path string) (public string) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	must(t, err)
	must(t, os.WriteFile(path, pem.EncodeToMemory(block), 0o600))
	half, err := ssh.NewPublicKey(&key.PublicKey)
	must(t, err)
	return string(ssh.MarshalAuthorizedKey(half))
}
