package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/tunnel"
)

const (
	// hopLimit is under ssh's ConnectTimeout, so that the hop's own account of a failure comes first.
	hopLimit = 9 * time.Second
	// hopPrefix marks that account among ssh's errors.
	hopPrefix = "bosh-dns-repair hop: "
)

// Hop is ssh's ProxyCommand: it joins its standard streams to HOST and PORT through BOSH_ALL_PROXY.
func Hop(host, port string) int {
	signal.Ignore(syscall.SIGINT, syscall.SIGHUP, syscall.SIGTERM) // like ssh itself, and it ends when ssh does
	conn, err := dialHop(net.JoinHostPort(host, port))
	if err != nil {
		account, _ := json.Marshal(fault.Of(err)) // two strings cannot fail
		fmt.Fprintf(os.Stderr, "%s%s\n", hopPrefix, account)
		return 1
	}
	defer conn.Close()
	ended := make(chan struct{}, 2)
	relay := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		ended <- struct{}{}
	}
	go relay(conn, os.Stdin)
	go relay(os.Stdout, conn)
	<-ended
	return 0
}

func dialHop(address string) (net.Conn, error) {
	var secrets secret.Set
	noProxy := cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))
	dial, err := tunnel.New("BOSH_ALL_PROXY", os.Getenv("BOSH_ALL_PROXY"), noProxy, &secrets)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), hopLimit)
	defer cancel()
	conn, err := dial(ctx, "tcp", address)
	if _, worded := errors.AsType[*fault.Error](err); worded || err == nil {
		return conn, err
	}
	why := quote(secrets.Redact(err.Error()))
	// The socket's own deadline may strike just before the context's.
	if ctx.Err() != nil || errors.Is(err, os.ErrDeadlineExceeded) {
		why = "there was no answer in " + hopLimit.String()
	}
	return nil, fault.Wrap(err, fault.Failed, fmt.Sprintf("Cannot reach %s through BOSH_ALL_PROXY: %s.", address, why),
		"Check that the proxy is up and can reach the director's port 22, or unset BOSH_ALL_PROXY to go direct.")
}

// hopFailure returns the error that Hop printed, if any.
func hopFailure(stderr string) error {
	_, account, found := strings.Cut(stderr, hopPrefix)
	var worded fault.Error
	if !found || json.NewDecoder(strings.NewReader(account)).Decode(&worded) != nil {
		return nil //nolint:nilerr // then it is not the hop's
	}
	return failure(worded.Message, worded.Hint)
}
