package fleet

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"

	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"
	"golang.org/x/crypto/ssh"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// loginKey lives only in memory, for one look.
type loginKey struct {
	signer ssh.Signer
	public string // an authorized_keys line
}

// processLoginKey serves every look of this process, since making one takes longer than a login.
var processLoginKey = sync.OnceValues(newLoginKey)

// StartLoginKey makes that key while the caller logs in to the director. Ask reports a failure.
func StartLoginKey() {
	go func() { _, _ = processLoginKey() }()
}

// newLoginKey makes the kind that bosh does, which FIPS stemcells accept too.
func newLoginKey() (loginKey, error) {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return loginKey{}, err
	}
	signer, err := ssh.NewSignerFromKey(private)
	if err != nil {
		return loginKey{}, err
	}
	return loginKey{signer: signer, public: string(ssh.MarshalAuthorizedKey(signer.PublicKey()))}, nil
}

// logIn inspects one VM over one connection.
func (l *look) logIn(ctx context.Context, user string, host boshdirector.SSHResp, m member) (*inspection, error) {
	connection, err := l.connect(ctx, user, host)
	if err != nil {
		return nil, err
	}
	hangUp := func() { _ = connection.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	if bytes.Contains(connection.ServerVersion(), []byte("Windows")) {
		return nil, &vmfacts.Unseen{Cause: vmfacts.Windows, Detail: string(connection.ServerVersion())}
	}
	watchdog := time.AfterFunc(patience, hangUp)
	complaints := &firstWords{}
	session, sh, err := openShell(connection, complaints)
	if !watchdog.Stop() {
		return nil, &vmfacts.Unseen{Cause: vmfacts.Hung, Detail: "it started no shell"}
	}
	if err != nil {
		return nil, err
	}
	sh.hangUp = hangUp
	seen, err := l.inspector.inspect(ctx, sh)
	if errors.Is(err, io.EOF) {
		watchdog.Reset(time.Second)
		defer watchdog.Stop()
		_ = session.Wait() // for the last of its stderr
		return nil, complaints.explain()
	}
	if seen == nil {
		return nil, err
	}
	if err := cmp.Or(checkInstance(host, seen.instanceID, l.stay != nil), err); err != nil || l.stay == nil {
		return seen, err
	}
	return seen, (&Machine{sh: sh, inspector: l.inspector, member: m, fresh: seen}).stay(ctx, l.stay)
}

// checkInstance catches an agent that reports a sibling's address. The sibling has the same user, and may have the
// same host key. A VM gets its id only with its first apply, which is good enough for a look, but not for an action.
func checkInstance(host boshdirector.SSHResp, found string, mayAct bool) error {
	if found == "" && mayAct {
		return &vmfacts.Unseen{Cause: vmfacts.WrongInstance, Detail: "the VM at " + host.IP + " has no instance id"}
	}
	if found == "" || strings.EqualFold(found, host.ID) {
		return nil
	}
	return &vmfacts.Unseen{Cause: vmfacts.WrongInstance, Detail: "instance " + found + " is at " + host.IP}
}

func openShell(connection *ssh.Client, stderr io.Writer) (*ssh.Session, *shell, error) {
	session, err := connection.NewSession()
	if err != nil {
		return nil, nil, err
	}
	session.Stderr = stderr
	input, inputErr := session.StdinPipe()
	output, outputErr := session.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, nil, err
	}
	return session, &shell{input: input, output: bufio.NewReader(output)}, session.Start("sudo -n bash -s")
}

func (l *look) connect(ctx context.Context, user string, host boshdirector.SSHResp) (*ssh.Client, error) {
	pinned, _, _, _, err := ssh.ParseAuthorizedKey([]byte(host.HostPublicKey))
	if err != nil {
		return nil, &vmfacts.Unseen{Cause: vmfacts.SetupFailed, Detail: "its agent reported no host key"}
	}
	address, err := sshAddress(host.IP)
	if err != nil {
		return nil, &vmfacts.Unseen{Cause: vmfacts.SetupFailed, Detail: "its agent reported no address"}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := l.route.dialer(host)(ctx, "tcp", address)
	if errors.Is(err, errGateway) {
		return nil, &vmfacts.Unseen{Cause: vmfacts.NoGateway, Detail: err.Error()}
	}
	if wasRefused(address, err) {
		return nil, &vmfacts.Unseen{Cause: vmfacts.PortClosed, Detail: address + " refused the connection"}
	}
	if err != nil {
		return nil, blocked(ctx, address, err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	check := &hostCheck{pinned: pinned}
	secured, channels, requests, err := ssh.NewClientConn(conn, address, &ssh.ClientConfig{
		User:              user,
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(l.key.signer)},
		HostKeyCallback:   check.verify,
		HostKeyAlgorithms: algorithmsFor(pinned),
	})
	if err != nil {
		return nil, check.explain(ctx, address, err)
	}
	return ssh.NewClient(secured, channels, requests), nil
}

// sshAddress adds port 22 to an address that has none.
func sshAddress(reported string) (string, error) {
	if _, err := netip.ParseAddrPort(reported); err == nil {
		return reported, nil
	}
	ip, err := netip.ParseAddr(reported)
	return netip.AddrPortFrom(ip, 22).String(), err
}

// algorithmsFor makes the server show the pinned key, and not another of its own.
func algorithmsFor(pinned ssh.PublicKey) []string {
	if pinned.Type() == ssh.KeyAlgoRSA {
		return []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}
	}
	return []string{pinned.Type()}
}

// hostCheck holds a server to the key that its agent reported, and remembers how far the handshake came.
type hostCheck struct {
	pinned ssh.PublicKey
	mutex  sync.Mutex
	passed bool
}

func (h *hostCheck) verify(address string, _ net.Addr, shown ssh.PublicKey) error {
	if !bytes.Equal(shown.Marshal(), h.pinned.Marshal()) {
		return &vmfacts.Unseen{Cause: vmfacts.WrongHostKey, Detail: fmt.Sprintf("%s showed %s, and its agent reported %s",
			address, ssh.FingerprintSHA256(shown), ssh.FingerprintSHA256(h.pinned))}
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.passed = true
	return nil
}

func (h *hostCheck) explain(ctx context.Context, address string, err error) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	unseen, known := errors.AsType[*vmfacts.Unseen](err)
	mismatch, _ := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch {
	case known:
		return unseen
	case mismatch != nil && mismatch.What == "host key":
		return &vmfacts.Unseen{Cause: vmfacts.WrongHostKey, Detail: address + " has no " + h.pinned.Type() + " key"}
	case !h.passed:
		return blocked(ctx, address, err)
	case ctx.Err() != nil:
		return &vmfacts.Unseen{Cause: vmfacts.Hung, Detail: "the login did not finish"}
	}
	return &vmfacts.Unseen{Cause: vmfacts.LoginRefused, Detail: err.Error()}
}

// wasRefused reports whether the address itself turned a dial down, and not a proxy on the way to it.
func wasRefused(address string, err error) bool {
	saysSo := func(text string) bool { return strings.Contains(strings.ToLower(text), "connection refused") }
	if relayed, ok := errors.AsType[*ssh.OpenChannelError](err); ok {
		return saysSo(relayed.Message)
	}
	dial, ok := errors.AsType[*net.OpError](err)
	if !ok || dial.Addr == nil || dial.Addr.String() != address {
		return false
	}
	// A SOCKS dial names our address, and wraps its own failure to reach the proxy.
	_, atProxy := errors.AsType[*net.OpError](dial.Err)
	return !atProxy && saysSo(dial.Err.Error())
}

func blocked(ctx context.Context, address string, err error) error {
	detail := err.Error()
	if ctx.Err() != nil || errors.Is(err, os.ErrDeadlineExceeded) {
		detail = fmt.Sprintf("no answer in %.0f s", patience.Seconds())
	}
	if !strings.Contains(detail, address) {
		detail = address + ": " + detail
	}
	return &vmfacts.Unseen{Cause: vmfacts.PortBlocked, Detail: detail}
}

// firstWords keeps the start of a shell's stderr.
type firstWords struct {
	mutex sync.Mutex
	text  []byte
}

func (f *firstWords) Write(chunk []byte) (int, error) {
	const most = 1024
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.text = append(f.text, chunk[:min(len(chunk), most-len(f.text))]...)
	return len(chunk), nil
}

// explain says why the shell ended early.
func (f *firstWords) explain() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if len(f.text) == 0 {
		return errors.New("the shell ended early")
	}
	return errors.New(string(f.text))
}
