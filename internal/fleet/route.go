package fleet

import (
	"cmp"
	"sync"

	boshdirector "github.com/cloudfoundry/bosh-cli/v7/director"
	"golang.org/x/crypto/ssh"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/tunnel"
)

// Gateway is the operator's BOSH_GW_* variables, and their SSH agent.
type Gateway struct {
	Host, User, KeyPath string
	Disabled            bool
	AgentSocket         string
}

// route picks the way to a VM as bosh does: the proxy, else the operator's gateway, else the director's, else none.
type route struct {
	proxy   tunnel.Dialer
	wanted  Gateway
	key     ssh.Signer
	once    sync.Once
	gateway *gateway
}

func newRoute(proxy tunnel.Dialer, wanted Gateway) (*route, error) {
	r := &route{proxy: proxy, wanted: wanted}
	if proxy != nil || wanted.Disabled || wanted.KeyPath == "" {
		return r, nil
	}
	text, err := files.ReadPEM(wanted.KeyPath)
	if err != nil {
		return nil, err
	}
	r.key, err = ssh.ParsePrivateKey(text)
	if err != nil {
		return nil, fault.Wrap(err, fault.Failed,
			"BOSH_GW_PRIVATE_KEY names "+wanted.KeyPath+", which is no private key or has a passphrase.",
			"Name a key without one, or unset the variable and add the key to your SSH agent.")
	}
	return r, nil
}

func (r *route) dialer(host boshdirector.SSHResp) tunnel.Dialer {
	if r.proxy != nil {
		return r.proxy
	}
	gatewayHost := cmp.Or(r.wanted.Host, host.GatewayHost)
	if gatewayHost == "" || r.wanted.Disabled {
		return tunnel.Direct()
	}
	// A director names the same gateway in every task.
	r.once.Do(func() {
		r.gateway = &gateway{
			host:        gatewayHost,
			user:        cmp.Or(r.wanted.User, host.GatewayUser, "vcap"),
			key:         r.key,
			agentSocket: r.wanted.AgentSocket,
		}
	})
	return r.gateway.dial
}

func (r *route) close() {
	if r.gateway != nil {
		r.gateway.close()
	}
}
