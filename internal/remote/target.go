package remote

import (
	"net"
	"regexp"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// target is the value of --ssh. An empty user or port is left to OpenSSH's config.
type target struct{ user, host, port string }

// parseTarget never quotes its input, which could hold a password.
func parseTarget(text string) (target, error) {
	var to target
	text = strings.TrimPrefix(strings.TrimSpace(text), "ssh://")
	at := strings.LastIndexByte(text, '@')
	to.user = text[:max(at, 0)]
	to.host = text[at+1:]
	host, port, err := net.SplitHostPort(to.host)
	hasPort := err == nil
	if hasPort {
		to.host = host
		to.port = port
	} else if strings.HasPrefix(to.host, "[") {
		to.host = strings.TrimSuffix(to.host[1:], "]")
	}
	number, _ := strconv.ParseUint(to.port, 10, 64)

	// OpenSSH puts both names into shell commands, so nothing that a shell would act on is let through.
	switch {
	case at >= 0 && !regexp.MustCompile(`^\w[\w.@+-]*$`).MatchString(to.user):
		return target{}, badTarget("the user is not a login name")
	case !regexp.MustCompile(`^[\w:][\w.:%-]*$`).MatchString(to.host):
		return target{}, badTarget("the host is not a name or an address")
	case hasPort && (number == 0 || number > 65535):
		return target{}, badTarget("the port is not a number from 1 to 65535")
	}
	return to, nil
}

// CheckTarget refuses one that could never be reached.
func (r Route) CheckTarget() error {
	_, err := parseTarget(r.Target)
	return err
}

// Name is the target as it was typed, unless that is unusable, and so could hold a password.
func (r Route) Name() string {
	if r.CheckTarget() != nil {
		return "--ssh"
	}
	return strings.TrimSpace(r.Target)
}

func badTarget(why string) error {
	return fault.New(fault.Failed, "Cannot use --ssh or BOSH_DIRECTOR_SSH: "+why+".",
		"Write it as [USER@]HOST[:PORT], such as bbr@10.0.0.6, with no password.")
}

func (t target) String() string {
	address := t.host
	if t.port != "" {
		address = net.JoinHostPort(t.host, t.port)
	}
	return t.withUser(address)
}

func (t target) withUser(address string) string {
	if t.user == "" {
		return address
	}
	return t.user + "@" + address
}

// arguments name the target to ssh.
func (t target) arguments() []string {
	var args []string
	if t.user != "" {
		args = append(args, "-l", t.user)
	}
	if t.port != "" {
		args = append(args, "-p", t.port)
	}
	return args
}
