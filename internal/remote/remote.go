// Package remote runs a command on the director VM, through the system's OpenSSH.
//
// The near side (Run) logs in once and starts bootstrap.sh, which takes this program's Linux binary and runs it as
// root. That is the far side (Serve). The two then exchange messages over the session's standard input and output: the
// command line and the login go out, text and an exit code come back, and the far side calls for the operator's files
// and answers as it needs them.
package remote

import (
	"io"
	"os"
	"os/user"
	"strconv"
)

// The commands that the tool gives to itself. Operators never type them.
const (
	FarSideCommand = "ssh-far-side"
	HopCommand     = "ssh-hop"
)

// Route is how to reach the director, as the operator gave it.
type Route struct {
	Target  string   // [USER@]HOST[:PORT]
	Key     string   // a path, or the key's own text; empty to let OpenSSH choose
	Options []string // KEY=VALUE, as for ssh -o
	Binary  string   // empty to send this one, or the one beside it
	// Proxied sends ssh through BOSH_ALL_PROXY.
	Proxied bool
	// MayAsk lets ssh ask on the terminal for a passphrase, or about a host key.
	MayAsk bool
	// Landmark is a path that exists there only if the machine is a director.
	Landmark string
	// Outline is the command and the names of its flags. They go on sudo's command line, only so that it logs them.
	Outline []string
	// Version is this program's, which the binary beside it must share.
	Version string
}

// Request is a command, with all that it needs to know of the operator's machine.
type Request struct {
	Args []string
	// Environment holds NAME=VALUE pairs, and no secret.
	Environment []string
	Login       Login
	// Operator is USER@MACHINE.
	Operator string
	Screen   Screen
	// Reads and Writes are the operator's files, as typed. The far side is given no others.
	Reads, Writes []string
}

// Answer is how the command ended.
type Answer struct {
	ExitCode int
	// Changed is false only if the director is known to be as it was.
	Changed bool
}

// Screen says which of the operator's streams are terminals.
type Screen struct {
	Stdin, Stdout, Stderr bool
	Columns               int
}

// Console is where the far side's text is shown, and its questions are answered.
type Console struct {
	Stdout, Stderr io.Writer
	ReadLine       func() string
}

// WhoAmI returns USER@MACHINE. The user is the one behind sudo, if sudo has named any.
func WhoAmI(sudoUser string) string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	if sudoUser != "" && os.Getuid() == 0 {
		name = sudoUser
	}
	machine, err := os.Hostname()
	if err != nil {
		return name
	}
	return name + "@" + machine
}
