package director

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// Redactor clears credentials from text that comes from logs, servers and child processes.
type Redactor interface {
	Add(secrets ...string)
	Redact(text string) string
}

// orOwnList stands in for a caller that has no Redactor, whose credentials must stay out of messages all the same.
func orOwnList(secrets Redactor) Redactor {
	if secrets == nil {
		return &secret.Set{}
	}
	return secrets
}

// VM is the machine that a Config describes. Any of its parts may be absent, as when director.yml is a copy.
type VM struct {
	config  *Config
	root    Root
	secrets Redactor
	// serviceUser is the account that the director runs as.
	serviceUser string
	natsArchive *natsArchive
}

// NewVM also tells secrets about the credentials in the config. With nil, the VM keeps a list of its own.
func NewVM(config *Config, secrets Redactor) *VM {
	secrets = orOwnList(secrets)
	secrets.Add(config.doc.secrets()...)
	return &VM{config: config, root: config.root, secrets: secrets, serviceUser: "vcap", natsArchive: &natsArchive{}}
}

func (v *VM) quote(text string) string { return words.Clip(v.secrets.Redact(text)) }

// child is a process in a group of its own: Ctrl-C does not reach it, and its deadline kills all of it.
type child struct {
	*exec.Cmd
	output *capture
}

func newChild(ctx context.Context, program string, args ...string) child {
	c := child{Cmd: exec.CommandContext(ctx, program, args...), output: &capture{}}
	c.Stdout = c.output
	c.Stderr = c.output
	// The operator's logins are no business of the child's.
	c.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "BOSH_") || strings.HasPrefix(pair, "PGPASSWORD=")
	})
	c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.Cancel = func() error { return syscall.Kill(-c.Process.Pid, syscall.SIGKILL) }
	c.WaitDelay = time.Second
	return c
}

// failure words an error from Run with what the child said.
func (v *VM) failure(ctx context.Context, c child, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%s did not answer in time", c.Path)
	}
	// Redacting comes first, because a secret may hold the white space that is folded.
	said := strings.Fields(v.secrets.Redact(err.Error() + " " + c.output.String()))
	return fmt.Errorf("%s failed: %s", c.Path, words.Clip(strings.Join(said, " ")))
}

// capture keeps the last megabyte or so of a child's output.
type capture struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (c *capture) Write(chunk []byte) (int, error) {
	const most = 1 << 20
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.buffer.Next(max(0, c.buffer.Len()-most))
	return c.buffer.Write(chunk)
}

func (c *capture) String() string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.buffer.String()
}
