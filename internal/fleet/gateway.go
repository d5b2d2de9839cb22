package fleet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/tunnel"
)

// errGateway marks a failure to log in to a gateway, as against a failure to reach something behind it.
var errGateway = errors.New("gateway")

// gateway is an SSH server through which `bosh ssh` reaches VMs. As in bosh, its host key is not checked: it gets no
// secret, and only carries connections that check their own.
type gateway struct {
	user, host string
	// key is offered alone. Without one, the agent at agentSocket is asked.
	key         ssh.Signer
	agentSocket string

	once   sync.Once
	client *ssh.Client
	err    error
}

// dial is a tunnel.Dialer. All its connections share one login.
func (g *gateway) dial(ctx context.Context, network, address string) (net.Conn, error) {
	g.once.Do(func() { g.client, g.err = g.logIn(ctx) })
	if g.err != nil {
		return nil, fmt.Errorf("%w %s@%s: %w", errGateway, g.user, g.host, g.err)
	}
	channel, err := g.client.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return tunnel.Relay(channel), nil
}

// close ends the login. No dial may be under way.
func (g *gateway) close() {
	if g.client != nil {
		_ = g.client.Close()
	}
}

func (g *gateway) logIn(ctx context.Context) (*ssh.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	method := ssh.PublicKeys(g.key)
	if g.key == nil {
		socket, err := tunnel.Direct()(ctx, "unix", g.agentSocket)
		if err != nil {
			return nil, fmt.Errorf("no key was named, and no SSH agent answers: %w", err)
		}
		context.AfterFunc(ctx, func() { _ = socket.Close() })
		method = ssh.PublicKeysCallback(agent.NewClient(socket).Signers)
	}
	address := g.host
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(address, "22")
	}
	conn, err := tunnel.Direct()(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	secured, channels, requests, err := ssh.NewClientConn(conn, address, &ssh.ClientConfig{
		User: g.user, Auth: []ssh.AuthMethod{method}, HostKeyCallback: ssh.InsecureIgnoreHostKey(),
	})
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(secured, channels, requests), nil
}
