// Package tunnel dials through the two kinds of proxy that BOSH_ALL_PROXY can name.
package tunnel

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	socksproxy "github.com/cloudfoundry/socks5-proxy"
	"golang.org/x/crypto/ssh"
	"golang.org/x/net/proxy"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
)

// Dialer opens a connection, and gives up when its context ends.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// Direct uses no proxy.
func Direct() Dialer { return (&net.Dialer{KeepAlive: 15 * time.Second}).DialContext }

// New returns a Dialer for proxyURL, which came from the flag or variable called origin. An empty URL means Direct.
// A SOCKS proxy is bypassed for the hosts in noProxy; as in bosh, an SSH one never is.
func New(origin, proxyURL, noProxy string, secrets *secret.Set) (Dialer, error) {
	if proxyURL == "" {
		return Direct(), nil
	}
	invalid := fault.New(fault.Failed, origin+" is not a usable proxy URL.",
		"Use socks5://HOST:PORT or ssh+socks5://USER@HOST:PORT?private-key=PATH, and percent-encode any password.")
	at, err := url.Parse(proxyURL)
	if err != nil || at.Host == "" || hasSplitPassword(at) {
		return nil, invalid
	}
	password, _ := at.User.Password()
	secrets.Add(password)
	if keyPath := at.Query().Get("private-key"); at.Scheme == "ssh+socks5" && keyPath != "" {
		return overSSH(origin, at, keyPath)
	}
	socks, err := proxy.FromURL(at, proxy.Direct)
	if err != nil {
		return nil, invalid
	}
	perHost := proxy.NewPerHost(socks, proxy.Direct)
	perHost.AddFromString(noProxy)
	return perHost.DialContext, nil
}

// hasSplitPassword finds an "@" after the host. Then an unescaped "/", "?" or "#" has ended the login early, and what
// was taken for the host is a piece of the password.
func hasSplitPassword(at *url.URL) bool {
	beforeKey, _, _ := strings.Cut(at.RawQuery, "private-key=") // a key's path may well hold an "@"
	return strings.Contains(at.Path+beforeKey+at.Fragment, "@")
}

func readKey(origin, path string) ([]byte, error) {
	key, err := files.ReadPEM(path)
	if err != nil {
		return nil, err
	}
	if _, err := ssh.ParsePrivateKey(key); err != nil {
		return nil, fault.Wrap(err, fault.Failed, fmt.Sprintf("Cannot use the key %s of %s: %v.", path, origin, err),
			"Give private-key= an SSH private key that has no passphrase.")
	}
	return key, nil
}

func explainLogin(origin, user, jumpbox string, err error) error {
	// The library flattens the errors of x/crypto/ssh to text.
	if strings.Contains(err.Error(), "unable to authenticate") {
		return fault.Wrap(err, fault.Failed,
			fmt.Sprintf("The SSH server %s of %s refused the login of %s.", jumpbox, origin, user),
			"Check the user and the private-key in "+origin+". The key must be that server's own.")
	}
	return fmt.Errorf("ssh to %s: %w", jumpbox, err)
}

func overSSH(origin string, at *url.URL, keyPath string) (Dialer, error) {
	key, err := readKey(origin, keyPath)
	if err != nil {
		return nil, err
	}
	user := cmp.Or(at.User.Username(), "jumpbox")
	jumpbox := at.Host
	if at.Port() == "" {
		jumpbox = net.JoinHostPort(at.Hostname(), "22")
	}
	var (
		mutex   sync.Mutex
		session socksproxy.DialFunc
	)
	// Only a login that worked is kept, so that one bad moment does not fail every later dial.
	connect := func() (socksproxy.DialFunc, error) {
		mutex.Lock()
		defer mutex.Unlock()
		if session != nil {
			return session, nil
		}
		client := socksproxy.NewSocks5Proxy(socksproxy.NewHostKey(), log.New(io.Discard, "", 0), time.Minute)
		var err error
		session, err = client.Dialer(user, string(key), jumpbox)
		return session, err
	}
	return interruptible(func(network, address string) (net.Conn, error) {
		dial, err := connect()
		if err != nil {
			return nil, explainLogin(origin, user, jumpbox, err)
		}
		channel, err := dial(network, address)
		if err != nil {
			return nil, err
		}
		return Relay(channel), nil
	}), nil
}

// Relay puts a pipe before an SSH channel, which has no deadlines, and whose Close ends a Read only once the
// jumpbox answers.
func Relay(channel net.Conn) net.Conn {
	near, far := net.Pipe()
	go func() {
		_, _ = io.Copy(far, channel)
		_ = far.Close()
	}()
	go func() {
		_, _ = io.Copy(channel, far)
		_ = channel.Close()
		_, _ = io.Copy(io.Discard, far) // a writer must not block before it has read the server's last words
	}()
	return near
}

// interruptible gives a deadline to the SSH library's dial, which takes none.
func interruptible(dial socksproxy.DialFunc) Dialer {
	type result struct {
		conn net.Conn
		err  error
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		done := make(chan result)
		go func() {
			conn, err := dial(network, address)
			select {
			case done <- result{conn, err}:
			case <-ctx.Done():
				if err == nil {
					_ = conn.Close()
				}
			}
		}()
		select {
		case got := <-done:
			return got.conn, got.err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
