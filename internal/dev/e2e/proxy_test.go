package e2e

import (
	"cmp"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// fate is what the proxy does with one message from the client.
type fate int

const (
	pass fate = iota
	loseRequest
	loseReply
	// loseServer loses the reply, and refuses every connection until reset.
	loseServer
)

// proxy stands between the binary and the database, on loopback. Each message from the client is one statement, or one
// step of a login.
type proxy struct {
	lab      *lab
	listener net.Listener

	// movedTo is the server that new connections reach after a failover.
	movedTo   atomic.Pointer[fix.Server]
	lastReply atomic.Pointer[time.Time]

	mutex sync.Mutex
	seen  []string
	judge func(n int, message string) fate
	down  bool
	conns []net.Conn
}

func newProxy(t testing.TB, l *lab) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	p := &proxy{lab: l, listener: listener}
	t.Cleanup(func() { listener.Close(); p.dropAll() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

func (p *proxy) url() string {
	return p.lab.DB.URLFor(p.lab.DB.Owner, p.listener.Addr().String()) + "?sslmode=disable"
}

// shell is a jumpbox whose database connection goes through the proxy.
func (p *proxy) shell() shell {
	away := p.lab.shell
	away.flags = []string{"--db-url", p.url()}
	return away
}

func (p *proxy) reset(judge func(n int, message string) fate) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.seen, p.judge, p.down = nil, judge, false
}

func (p *proxy) messages() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.seen)
}

func (p *proxy) await(text string, times int) {
	eventually(p.lab.t, text, func() bool {
		return len(slices.DeleteFunc(p.messages(), func(m string) bool { return !strings.Contains(m, text) })) >= times
	})
}

// hold keeps back the first message with that text until resume is called.
func (p *proxy) hold(text string) (reached <-chan struct{}, resume func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	var once atomic.Bool
	p.reset(func(_ int, message string) fate {
		if strings.Contains(message, text) && !once.Swap(true) {
			close(arrived)
			<-released
		}
		return pass
	})
	resume = sync.OnceFunc(func() { close(released) })
	p.lab.t.Cleanup(resume)
	return arrived, resume
}

func (p *proxy) dropAll() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, conn := range p.conns {
		conn.Close()
	}
	p.conns = nil
}

func (p *proxy) serve(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", cmp.Or(p.movedTo.Load(), p.lab.DB.Server).Address())
	if err != nil {
		return
	}
	defer server.Close()
	p.mutex.Lock()
	down := p.down
	p.conns = append(p.conns, client, server)
	p.mutex.Unlock()
	if down {
		return
	}
	var mute atomic.Bool
	replied := make(chan struct{})
	go func() {
		defer close(replied)
		defer client.Close()
		for buffer := make([]byte, 1<<16); ; {
			n, err := server.Read(buffer)
			if err != nil || mute.Load() {
				return
			}
			p.lastReply.Store(new(time.Now()))
			_, _ = client.Write(buffer[:n])
		}
	}()
	for buffer := make([]byte, 1<<20); ; {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		fate := p.decide(string(buffer[:n]))
		if fate == loseRequest {
			return
		}
		mute.Store(fate != pass)
		if _, _ = server.Write(buffer[:n]); fate != pass {
			select {
			case <-replied:
			case <-time.After(time.Second): // some messages have no reply
			}
			if fate == loseServer {
				p.dropAll()
			}
			return
		}
	}
}

func (p *proxy) decide(message string) fate {
	message = strings.ReplaceAll(message, "COMMITTED", "committed") // so that only COMMIT says COMMIT
	p.mutex.Lock()
	p.seen = append(p.seen, message)
	n, judge := len(p.seen), p.judge
	p.mutex.Unlock()
	if judge == nil {
		return pass
	}
	verdict := judge(n, message)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.down = p.down || verdict == loseServer
	return verdict
}
