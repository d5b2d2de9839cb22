package tunnel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
)

func dialer(proxyURL, noProxy string) Dialer {
	return must(New("--db-proxy", proxyURL, noProxy, &secret.Set{}))
}

func ping(ctx context.Context, dial Dialer, address string) error {
	conn, err := dial(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	reply := make([]byte, 4)
	must(conn.Write([]byte("ping")))
	if _, err := io.ReadFull(conn, reply); err != nil || string(reply) != "ping" {
		return fmt.Errorf("the reply is %q: %w", reply, err)
	}
	return nil
}

func TestSOCKS(t *testing.T) {
	var carried atomic.Int32
	target, proxy := echoServer(t), socksServer(t, &carried)
	for _, test := range []struct {
		url, noProxy string
		works        bool
		carried      int32
	}{
		{"", "", true, 0},
		{"socks5://user:hunter2@" + proxy, "", true, 1},
		{"socks5h://user:hunter2@" + proxy, "other.test", true, 1},
		{"socks5://user:hunter2@" + proxy, "other.test, 127.0.0.0/8", true, 0},
		{"socks5://user:wrong@" + proxy, "", false, 0},
	} {
		err := ping(t.Context(), dialer(test.url, test.noProxy), target)
		if count := carried.Swap(0); (err == nil) != test.works || count != test.carried {
			t.Errorf("%+v: got %v, with %d carried", test, err, count)
		}
	}
}

func TestSSHLogsInOnceAndIgnoresNoProxy(t *testing.T) {
	for _, user := range []string{"jumpbox@", ""} {
		box, target := newJumpbox(t), echoServer(t)
		dial := dialer(box.url(user), "127.0.0.1")
		first := ping(t.Context(), dial, target)
		logins := box.logins.Load()
		err := errors.Join(first, ping(t.Context(), dial, target))
		if err != nil || box.carried.Load() != 2 || box.logins.Load() != logins {
			t.Errorf("as %q: %v, %d carried, %d logins after %d", user, err, box.carried.Load(), box.logins.Load(),
				logins)
		}
	}
}

func TestSSHFailureNamesTheJumpboxAndIsNotFinal(t *testing.T) {
	box, target := newJumpbox(t), echoServer(t)
	dial := dialer(box.url(""), "")
	box.down.Store(true)
	err := ping(t.Context(), dial, target)
	if err == nil || !strings.HasPrefix(err.Error(), "ssh to "+box.address) {
		t.Errorf("got %v", err)
	}
	box.down.Store(false)
	if err := ping(t.Context(), dial, target); err != nil {
		t.Errorf("once the jumpbox is back: %v", err)
	}
}

func TestARefusedLoginHasItsOwnErrorAndNextStep(t *testing.T) {
	box := newJumpbox(t)
	err := ping(t.Context(), dialer(box.url("stranger@"), ""), echoServer(t))
	if err == nil {
		t.Fatal("the login worked")
	}
	worded := fault.Of(err)
	if !strings.Contains(worded.Message, "refused the login of stranger") ||
		!strings.Contains(worded.Hint, "private-key") {
		t.Errorf("got %+v", worded)
	}
}

func TestAKeysPathMayHoldAnAtSign(t *testing.T) {
	box := newJumpbox(t)
	if err := os.Rename(box.keyPath, box.keyPath+"@prod"); err != nil {
		t.Fatal(err)
	}
	if err := ping(t.Context(), dialer(box.url("jumpbox@")+"@prod", ""), echoServer(t)); err != nil {
		t.Error(err)
	}
}

func TestSSHDeliversTheLastWordsOfAServer(t *testing.T) {
	farewell := strings.Repeat("bye ", 100_000)
	target := serve(t, func(conn net.Conn) {
		_, _ = io.WriteString(conn, farewell)
		_ = conn.Close()
	})
	conn := must(dialer(newJumpbox(t).url(""), "")(t.Context(), "tcp", target))
	defer conn.Close()
	if got, err := io.ReadAll(conn); err != nil || string(got) != farewell {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestFrozenJumpboxCannotHoldAReader(t *testing.T) {
	box := newJumpbox(t)
	conn := must(dialer(box.url(""), "")(t.Context(), "tcp", echoServer(t)))
	box.frozen.Store(true)
	if err := conn.SetReadDeadline(time.Now()); err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("past the deadline: %v", err)
	}
	_ = conn.SetReadDeadline(time.Time{})
	go conn.Close()
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("a closed connection was read")
	}
}

func TestDialThroughASilentProxyEndsWithItsContext(t *testing.T) {
	for _, form := range []string{"socks5://%s", "ssh+socks5://%s?private-key=" + newJumpbox(t).keyPath} {
		ctx, cancel := context.WithCancel(t.Context())
		silent := serve(t, func(net.Conn) { cancel() })
		if err := ping(ctx, dialer(fmt.Sprintf(form, silent), ""), silent); err == nil || ctx.Err() == nil {
			t.Errorf("%s: got %v", form, err)
		}
	}
}

func TestUnusableProxyURL(t *testing.T) {
	const unusable = "--db-proxy is not a usable proxy URL."
	for proxyURL, want := range map[string]string{
		"127.0.0.1:1080":                                  unusable,
		"socks5://":                                       unusable,
		"socks5://user:hunter2%@127.0.0.1":                unusable,
		"http://user:hunter2@127.0.0.1:3128":              unusable,
		"ssh+socks5://user:hunter2@127.0.0.1":             unusable,
		"socks5://user:a@b/c@127.0.0.1:1080":              unusable,
		"socks5://user:a@b?c=d@127.0.0.1:1080":            unusable,
		"socks5://user:a@b#c@127.0.0.1:1080":              unusable,
		"socks5://user:123/c@127.0.0.1:1080":              unusable,
		"ssh+socks5://user:a@b/c@127.0.0.1?private-key=k": unusable,
		"ssh+socks5://127.0.0.1?private-key=/dev/null": "Cannot use the key /dev/null of --db-proxy: " +
			"ssh: no key found.",
		"ssh+socks5://127.0.0.1?private-key=.": "Cannot read the certificate or key file .: is a directory.",
	} {
		if _, err := New("--db-proxy", proxyURL, "", &secret.Set{}); err == nil || err.Error() != want {
			t.Errorf("%s: got %v", proxyURL, err)
		}
	}
}

func TestProxyPasswordBecomesASecret(t *testing.T) {
	var secrets secret.Set
	must(New("--db-proxy", "socks5://user:hunter2@127.0.0.1", "", &secrets))
	if got := secrets.Redact("hunter2"); got != "<redacted>" {
		t.Errorf("got %q", got)
	}
}
