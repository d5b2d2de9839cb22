package remote

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// loginLimit catches what ssh's own time limits miss, such as a login script that hangs.
const loginLimit = 14 * time.Second

// Ctrl-C at one of ssh's prompts fails the login, and ssh may have ended before the same signal is handled here.
const signalLag = 500 * time.Millisecond

// Run has the director carry out the request. Ending ctx interrupts the far side, whose
// answer is still waited for. An error of the kind CommitUnknown means that the answer was lost; any other, that the
// command was never started.
func Run(ctx context.Context, route Route, request Request, console Console) (Answer, error) {
	n, err := prepare(route)
	if err != nil {
		return Answer{}, err
	}
	if err := n.connect(ctx); err != nil {
		if route.MayAsk {
			_ = fault.Pause(ctx, signalLag)
		}
		if ctx.Err() != nil {
			return Answer{}, fault.Interruption()
		}
		return Answer{}, err
	}
	answer, answered := converse(ctx, n.client.in, n.client.out, request, console)
	stderr := n.client.close()
	if !answered {
		return Answer{}, answerLost(n.to, stderr)
	}
	return answer, nil
}

// near brings the far side up.
type near struct {
	route  Route
	to     target
	ssh    string
	self   program
	chosen *binary // from --ssh-binary
	client *client
}

// prepare finds every mistake that can be found without a login.
func prepare(route Route) (*near, error) {
	n := &near{route: route}
	var err error
	n.to, err = parseTarget(route.Target)
	if err != nil {
		return nil, err
	}
	if err := checkOptions(route.Options); err != nil {
		return nil, err
	}
	n.ssh, err = findSSH()
	if err != nil {
		return nil, err
	}
	if route.Binary != "" {
		chosen, err := readBinary(route.Binary)
		if err != nil {
			return nil, err
		}
		n.chosen = &chosen
	}
	path, err := ownPath()
	if err != nil {
		return nil, err
	}
	n.self = programAt(path)
	go func() { _, _ = n.self.read() }()
	return n, nil
}

// connect leaves no ssh running if it fails.
func (n *near) connect(ctx context.Context) error {
	platform, err := n.logIn(ctx)
	if err != nil {
		return err
	}
	spare := context.AfterFunc(ctx, n.client.kill)
	err = n.launch(platform)
	spare()
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		n.client.close()
	}
	return err
}

// logIn returns the director's platform, once bootstrap.sh is ready for the binary.
func (n *near) logIn(ctx context.Context) (string, error) {
	var key identity
	var err error
	if n.route.Key != "" {
		key, err = prepareKey(n.route.Key)
		if err != nil {
			return "", err
		}
	}
	defer key.discard()
	if n.route.MayAsk {
		defer keepTerminal()()
	} else {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, loginLimit)
		defer cancel()
	}
	n.client, err = startClient(n.ssh, n.route.arguments(n.to, key, isRecent(n.ssh)), n.self.path)
	if err != nil {
		return "", fault.Wrap(err, fault.Failed, fmt.Sprintf("Cannot start ssh: %v.", err),
			"Check that `ssh -V` works.")
	}
	spare := context.AfterFunc(ctx, n.client.kill)
	got := readStatus(n.client.out)
	killed := !spare()

	// StrictHostKeyChecking=no in a config file makes ssh go on with a warning, which nobody would see here.
	keyChanged := strings.Contains(n.client.stderr.String(), changedKeyBanner) && !n.route.sets("StrictHostKeyChecking")
	if got.stage == stagePlatform && !killed && !keyChanged {
		return got.detail, nil
	}
	stderr := n.client.close()
	switch {
	case keyChanged:
		return "", changedHostKey(n.to, stderr)
	case killed:
		return "", silentLogin(n.to)
	case got.stage == hungUp:
		return "", explainLogin(n.to, stderr)
	}
	return "", explainStatus(n.to, n.route.Landmark, got, stderr)
}

// keepTerminal returns a function that turns echo back on, if ssh was stopped while it asked for a passphrase.
func keepTerminal() func() {
	terminal := int(os.Stdin.Fd())
	before, err := term.GetState(terminal)
	return func() {
		after, _ := term.GetState(terminal)
		// Setting it needlessly would stop a job that runs in the background.
		if err == nil && after != nil && *after != *before {
			_ = term.Restore(terminal, before)
		}
	}
}

// launch sends the binary, and waits until it runs.
func (n *near) launch(platform string) error {
	arch, err := archOf(platform)
	if err != nil {
		return err
	}
	sent, err := chooseBinary(arch, n.chosen, n.self)
	if err != nil {
		return err
	}
	go upload(n.client.in, sent)
	got := readStatus(n.client.out)
	if got.stage != stageServing {
		return explainStatus(n.to, n.route.Landmark, got, n.client.close())
	}
	theirProtocol, version, _ := strings.Cut(got.detail, " ")
	sameRelease := strings.TrimPrefix(version, "v") == strings.TrimPrefix(n.route.Version, "v")
	if theirProtocol != protocol || !sameRelease && n.chosen == nil {
		return failure(
			fmt.Sprintf("%s is version %s, and this program is %s.", sent.path, quote(version), n.route.Version),
			"Replace it with the one from this release's archive.")
	}
	return nil
}
