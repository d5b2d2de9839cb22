package remote

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/secret"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const (
	checkTheRoute = "Check the address, and that port 22 can be reached from here. " +
		"To go through a jumpbox, set BOSH_ALL_PROXY or add `--ssh-option ProxyJump=USER@HOST`."
	useAnotherUser   = "Log in as a user whose sudo needs no password: bbr under Ops Manager, or else jumpbox."
	changedKeyBanner = "REMOTE HOST IDENTIFICATION HAS CHANGED"
)

func failure(message, hint string) error { return fault.New(fault.Failed, message, hint) }

// quote makes another program's words fit for a sentence of ours.
func quote(text string) string {
	return strings.TrimSuffix(words.Clip(new(secret.Set).Redact(text)), ".")
}

// lineWith returns the first line that holds any of the phrases, or "".
func lineWith(text string, phrases ...string) string {
	for line := range strings.Lines(text) {
		for _, phrase := range phrases {
			if strings.Contains(line, phrase) {
				return quote(line)
			}
		}
	}
	return ""
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return cmp.Or(quote(text[strings.LastIndexByte(text, '\n')+1:]), "it gave no reason")
}

// explainLogin words a session that ended before bootstrap.sh spoke. OpenSSH exits 255 for every cause, so its text
// is all that there is to go by. It is not translated.
func explainLogin(to target, stderr string) error {
	if err := hopFailure(stderr); err != nil {
		return err
	}
	if err := turnedAway(to, stderr); err != nil {
		return err
	}
	if line := lineWith(stderr, "Could not resolve hostname"); line != "" {
		return failure(fmt.Sprintf("Cannot find the SSH host of %s (%s).", to, line),
			"Check the name, or use the director's IP address.")
	}
	if line := lineWith(stderr, "command-line", "Bad configuration option", "Bad owner or permissions"); line != "" {
		return failure(fmt.Sprintf("ssh does not accept its options (%s).", line),
			"Correct --ssh-option or your SSH config. `man ssh_config` lists what they take.")
	}
	line := lineWith(stderr, "connect to host", "timed out", "open failed", "forwarding failed", "Connection closed",
		"Connection reset", "not responding")
	if line != "" {
		return failure(fmt.Sprintf("Cannot reach %s by SSH (%s).", to, line), checkTheRoute)
	}
	return failure(fmt.Sprintf("The SSH session with %s ended before anything was run: %s.", to, lastLine(stderr)),
		"Check that this user can log in with `ssh`, and gets a shell.")
}

// turnedAway words a host key or a login that was not accepted, if there was one.
func turnedAway(to target, stderr string) error {
	unverified := strings.Contains(stderr, "Host key verification failed")
	refusal := lineWith(stderr, "Permission denied (", "Too many authentication failures")
	// If the director never spoke, the complaint is from the ssh that ProxyJump starts.
	atJumpHost := lineWith(stderr, "_exchange_identification", "closed by UNKNOWN port") != ""
	switch {
	case unverified && strings.Contains(stderr, changedKeyBanner):
		return changedHostKey(to, stderr)
	case unverified && atJumpHost:
		return failure("The SSH host key of the jump host is not known here, and was not accepted.",
			"Log in to the jump host once with `ssh`, or add its key to known_hosts. --ssh-option does not apply to it.")
	case unverified:
		return unknownHostKey(to)
	case refusal != "" && atJumpHost:
		return failure(fmt.Sprintf("The SSH login to the jump host was refused (%s).", refusal),
			"Check its user, and add its key to ssh-agent or name it as that host's IdentityFile in ~/.ssh/config. "+
				"--ssh-key and --ssh-option do not apply to it.")
	case refusal != "":
		return failure(fmt.Sprintf("The SSH login to %s was refused (%s).", to, refusal),
			"Check the user, and give the director's own key with --ssh-key: bbr's under Ops Manager, "+
				"or else jumpbox's. The key in BOSH_ALL_PROXY is another machine's. "+
				"A key with a passphrase needs a terminal or ssh-agent.")
	}
	return nil
}

func silentLogin(to target) error {
	return failure(fmt.Sprintf("The SSH login to %s did not finish within %s.", to, loginLimit),
		"Check that this user can log in with `ssh`, and gets a shell without being asked anything.")
}

func unknownHostKey(to target) error {
	return failure(fmt.Sprintf("The SSH host key of %s is not known here, and was not accepted.", to.host),
		"Run the command on a terminal without -n, and ssh will show you its fingerprint. "+
			"Or add the key to known_hosts, or trust it without a check, with `--ssh-option StrictHostKeyChecking=accept-new`.")
}

func changedHostKey(to target, stderr string) error {
	removal := []string{"ssh-keygen", "-R", to.host}
	if to.port != "" && to.port != "22" {
		removal[2] = "[" + to.host + "]:" + to.port
	}
	// An alias, or a hop, is known to ssh by another name.
	if name := regexp.MustCompile(`(?i)host key for (\S+) has changed`).FindStringSubmatch(stderr); name != nil {
		removal[2] = name[1]
	}
	if file := regexp.MustCompile(`Offending \S+ key in (.+):\d+`).FindStringSubmatch(stderr); file != nil {
		removal = append(removal, "-f", file[1])
	}
	return failure(fmt.Sprintf("The SSH host key of %s has changed. A director gets a new one each time that it is "+
		"rebuilt, but this could also be another machine in its place.", removal[2]),
		"If it was rebuilt, forget the old key with `"+shellquote.Join(removal...)+"`, and run the command again.")
}

// explainStatus words a status that was not the one expected.
func explainStatus(to target, landmark string, got status, stderr string) error {
	home := fmt.Sprintf("The home folder of %s", to)
	switch got.stage {
	case noSudo:
		return failure(fmt.Sprintf("There is no sudo on %s.", to.host), "Give --ssh the address of the director VM.")
	case sudoRefused:
		if strings.Contains(got.detail, "password is required") {
			return failure(fmt.Sprintf("For %s, sudo wants a password, as it does for vcap.", to), useAnotherUser)
		}
		return failure(fmt.Sprintf("For %s, sudo refuses to run (%s).", to, quote(got.detail)), useAnotherUser)
	case noDirector:
		return failure(fmt.Sprintf("%s is not a BOSH director: it has no %s.", to.host, landmark),
			"Give --ssh the address of the director VM, which `bosh env` shows. A jumpbox belongs in BOSH_ALL_PROXY.")
	case unwritable:
		if lineWith(stderr, "No space left", "quota exceeded") != "" {
			return failure(home+" is full, so the binary could not be put there.",
				"Free 20 MB on that disk, or log in as a user whose home is on another.")
		}
		return failure(fmt.Sprintf("%s cannot be written (%s).", home, lastLine(stderr)),
			"Log in as a user who has a home folder that they may write.")
	case noExec:
		return failure(home+" is mounted noexec, so the binary cannot run there.",
			"Log in as a user whose home allows programs, or run a copy of the binary on the director, with sudo.")
	case wrongDigest:
		return failure(fmt.Sprintf("The binary arrived on %s with another SHA-256 digest, and was not run.", to.host),
			"Run the command again. If it recurs, check that no login script there reads standard input.")
	case stageEnded:
		return failure(
			fmt.Sprintf("The binary did not start on %s (exit %s): %s.", to.host, got.detail, lastLine(stderr)),
			"Name the static Linux binary of this release with --ssh-binary, and check that sudo may run it.")
	case stagePlatform, stageServing, uploadStalled, hungUp:
	}
	return failure(fmt.Sprintf("The SSH link to %s broke or stalled before the command was started.", to),
		"Run the command again.")
}

func answerLost(to target, stderr string) error {
	return fault.New(fault.CommitUnknown,
		fmt.Sprintf("The SSH session with %s ended before the command's answer came: %s.", to, lastLine(stderr)),
		"When the link is lost, the director's side stops as after Ctrl-C, and tidies up. "+
			"Wait half a minute, then run the command again.")
}
