package remote

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// Ctrl-C and a closed terminal signal the whole process group. ssh has to outlive that, to bring back the far side's
// last words, and it cannot have a group of its own, since it may ask for a passphrase.
const outliveSignals = `trap "" INT HUP TERM; exec "$@"`

// selfVariable spares this program's path the quoting of a ProxyCommand.
const selfVariable = "BOSH_DNS_REPAIR_PROGRAM"

// client is a running ssh.
type client struct {
	command *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	stderr  tail
}

func findSSH() (string, error) {
	path, err := exec.LookPath("ssh")
	if err != nil {
		return "", fault.Wrap(err, fault.Failed, "--ssh needs OpenSSH's ssh program, and there is none in PATH.",
			"Install it, as with `sudo apt-get install openssh-client`.")
	}
	return path, nil
}

func checkOptions(options []string) error {
	for _, option := range options {
		if !regexp.MustCompile(`^[A-Za-z0-9]+[= ].+$`).MatchString(option) {
			return fault.New(fault.Failed, "--ssh-option takes KEY=VALUE.",
				"Write it as for `ssh -o`, such as ProxyJump=ubuntu@opsman.")
		}
	}
	return nil
}

// sets reports whether the operator gave that option.
func (r Route) sets(name string) bool {
	return slices.ContainsFunc(r.Options, func(option string) bool {
		return strings.EqualFold(option[:strings.IndexAny(option, "= ")], name)
	})
}

// isRecent reports whether ssh is 7.6 or later. Xenial, which old Ops Managers run, has 7.2.
func isRecent(ssh string) bool {
	return exec.Command(ssh, "-o", "RemoteCommand=none", "-V").Run() == nil
}

// arguments puts the operator's options first, because ssh keeps the first value that it sees.
func (r Route) arguments(to target, key identity, recent bool) []string {
	args := append([]string{"-T", "-x", "-a"}, to.arguments()...)
	options := slices.Clone(r.Options)
	if r.Proxied && !r.sets("ProxyJump") {
		// The hop has to start, wait out hopLimit and say why it failed, before ssh gives up on it.
		options = append(options, `ProxyCommand="$`+selfVariable+`" `+HopCommand+" %h %p", "ConnectTimeout=13")
	}
	options = append(options,
		"ConnectTimeout=10", "ServerAliveInterval=4", "ServerAliveCountMax=3",
		"LogLevel=ERROR", "ClearAllForwardings=yes",
		"ControlPath=none", // the client of a shared connection does not outlive Ctrl-C
	)
	if recent {
		options = append(options, "RemoteCommand=none")
	}
	if !r.MayAsk {
		options = append(options, "BatchMode=yes")
	}
	if key.path != "" {
		// A stemcell allows three tries, so a right key that is offered fourth is never seen.
		args = append(args, "-i", key.path)
		options = append(options, "IdentitiesOnly=yes", "PreferredAuthentications=publickey")
		if recent && !key.needsAgent {
			options = append(options, "IdentityAgent=none")
		}
	}
	for _, option := range options {
		args = append(args, "-o", option)
	}
	return append(args, "--", to.host, bootstrapCommand(r.Landmark, r.Outline))
}

func startClient(ssh string, args []string, self string) (*client, error) {
	c := &client{command: exec.Command("/bin/sh", slices.Concat([]string{"-c", outliveSignals, "sh", ssh}, args)...)}
	c.command.Env = append(os.Environ(), selfVariable+"="+self)
	c.command.Stderr = &c.stderr
	c.command.WaitDelay = 200 * time.Millisecond // a ProxyCommand can hold standard error open
	var err error
	c.in, err = c.command.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := c.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.out = bufio.NewReader(out)
	return c, c.command.Start()
}

func (c *client) kill() { _ = c.command.Process.Kill() }

// close gives the other end a moment to tidy up and leave, and returns what ssh printed on standard error.
func (c *client) close() string {
	_ = c.in.Close()
	impatience := time.AfterFunc(3*time.Second, c.kill)
	defer impatience.Stop()
	_ = c.command.Wait() // the command's exit code comes in a message
	return c.stderr.String()
}

// tail keeps the end of what is written to it.
type tail struct {
	mutex sync.Mutex
	text  []byte
}

func (t *tail) Write(data []byte) (int, error) {
	const most = 64 << 10
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, data...)
	t.text = t.text[max(0, len(t.text)-most):]
	return len(data), nil
}

func (t *tail) String() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return string(t.text)
}
