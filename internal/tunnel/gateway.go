package tunnel

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// ErrGateway marks a failure to log in to a Gateway, as against a failure to reach something behind it.
var ErrGateway = errors.New("gateway")

// Gateway is an SSH server through which `bosh ssh` reaches VMs. As in bosh, its host key is not checked: it gets no
// secret, and only carries connections that check their own.
type Gateway struct {
	User, Host string
	// Key is offered alone. Without one, the agent at AgentSocket is asked.
	Key         ssh.Signer
	AgentSocket string

	once   sync.Once
	client *ssh.Client
	err    error
}

// Dial is a Dialer. All its connections share one login.
func (g *Gateway) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	g.once.Do(func() { g.client, g.err = g.logIn(ctx) })
	if g.err != nil {
		return nil, fmt.Errorf("%w %s@%s: %w", ErrGateway, g.User, g.Host, g.err)
	}
	channel, err := g.client.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return relay(channel), nil
}

// Close ends the login. No Dial may be under way.
func (g *Gateway) Close() {
	if g.client != nil {
		_ = g.client.Close()
	}
}

func (g *Gateway) logIn(ctx context.Context) (*ssh.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	method := ssh.PublicKeys(g.Key)
	if g.Key == nil {
		socket, err := Direct()(ctx, "unix", g.AgentSocket)
		if err != nil {
			return nil, fmt.Errorf("no key was named, and no SSH agent answers: %w", err)
		}
		context.AfterFunc(ctx, func() { _ = socket.Close() })
		method = ssh.PublicKeysCallback(agent.NewClient(socket).Signers)
	}
	address := g.Host
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(address, "22")
	}
	conn, err := Direct()(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	secured, channels, requests, err := ssh.NewClientConn(conn, address, &ssh.ClientConfig{
		User: g.User, Auth: []ssh.AuthMethod{method}, HostKeyCallback: ssh.InsecureIgnoreHostKey(),
	})
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(secured, channels, requests), nil
}
