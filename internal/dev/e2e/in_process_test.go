package e2e

import (
	"bytes"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/cli"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/journal"
)

// version is the binary's too, so that a test need not care which of the two has run.
const version = "0.0.0-test"

// passedIn matches the variables that reach a command through cli.Surroundings alone. The others, such as TZ, PATH and
// SUDO_USER, are read from the process.
var passedIn = regexp.MustCompile(`^(BOSH_\w+|PGPASSWORD|NO_COLOR|TERM|XDG_STATE_HOME)=`)

// takesPath has each spelling of the flags that name a file or a folder.
var takesPath = sync.OnceValue(func() map[string]bool {
	found := map[string]bool{}
	for _, command := range cli.Describe().Commands {
		for _, flag := range cli.DescribeFlags(command.Flags, nil) {
			for _, name := range flag.Names {
				found[name] = slices.Contains([]string{"FILE", "DIR", "PLAN"}, flag.Value)
			}
		}
	}
	return found
})

// needsProcess reports whether the command depends on what a process has only one of: its executable, its working
// folder, its standard streams or its own variables.
func (s shell) needsProcess(args []string) bool {
	if s.program != binary || len(s.wrapper) > 0 {
		return true
	}
	for _, pair := range s.env {
		if !passedIn.MatchString(pair) || strings.HasPrefix(pair, "BOSH_DIRECTOR_SSH") || strings.HasPrefix(pair, "BOSH_DNS_REPAIR") {
			return true
		}
	}
	for i, arg := range args {
		name, value, hasValue := strings.Cut(arg, "=")
		if !hasValue && i+1 < len(args) {
			value = args[i+1]
		}
		isPath := takesPath()[name] || name == "show" && !journal.Names(value)
		isShared := !filepath.IsAbs(value) || strings.HasPrefix(value, "/dev/std") || strings.HasPrefix(value, "/proc/")
		if name == "--ssh" || isPath && isShared {
			return true
		}
	}
	return false
}

// complete runs the command to its end, in this process if it can. It fails the test unless the exit code is one of
// those given.
func (s shell) complete(codes []int, words string, args ...string) output {
	s.t.Helper()
	line := slices.Concat(s.flags, strings.Fields(words), args)
	if slices.Contains(line, "--vms") {
		defer takeTurnAtVMs()()
	}
	if s.needsProcess(line) {
		return s.start(words, args...).finish(codes...)
	}
	var stdout, stderr lockedBuffer
	pause := letDirectorsRun(s.t)
	code := cli.Run(context.Background(), version, line, cli.Surroundings{
		Environment: s.environment(), Stdout: &stdout, Stderr: &stderr,
	})
	pause()
	return s.judge(line, code, stdout.text.String(), stderr.text.String(), codes)
}

// A look starts dozens of programs on each VM, and times their answers. Many looks at once would make healthy VMs slow.
var looksAtVMs = make(chan struct{}, 2)

// takeTurnAtVMs lasts for the busy start of a look. One that takes longer is waiting for a timeout.
func takeTurnAtVMs() (done func()) {
	looksAtVMs <- struct{}{}
	done = sync.OnceFunc(func() { <-looksAtVMs })
	time.AfterFunc(2*time.Second, done)
	return done
}

// lockedBuffer takes writes from several goroutines, as a file does.
type lockedBuffer struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (b *lockedBuffer) Write(chunk []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(chunk)
}
