package sshd

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

const systemPath = "/usr/sbin:/usr/bin:/sbin:/bin"

// standInSudo serves an ordinary user, who cannot be given sudo without a change to the machine. It clears the
// environment as the real one does, and gains no privilege. Root's sessions get the real one.
const standInSudo = `while [ "${1#-}" != "$1" ]; do shift; done
exec env -i PATH="$PATH" HOME="$HOME" SUDO_USER="$USER" "$@"`

func (s *Server) layOut(settings []string) (err error) {
	s.HostKey, err = NewKey(s.path("host_key"))
	if err != nil {
		return err
	}
	userKey, err := NewKey(s.KeyFile)
	if err != nil {
		return err
	}
	config := slices.Concat(settings, []string{
		fmt.Sprintf("HostKey %q", s.path("host_key")),
		fmt.Sprintf("AuthorizedKeysFile %q", s.AuthorizedKeys),
		fmt.Sprintf("SetEnv %q %q", "HOME="+s.Home, "PATH="+s.Bin+":"+systemPath),
		"MaxAuthTries 3", "PasswordAuthentication no", "KbdInteractiveAuthentication no",
		"UsePAM no", "UseDNS no", "StrictModes no", "PermitUserRC no", "PrintMotd no", "PrintLastLog no",
		"Subsystem sftp internal-sftp", "LogLevel VERBOSE",
	})
	err = errors.Join(
		os.Mkdir(s.Home, 0o700),
		os.Mkdir(s.Bin, 0o700),
		os.WriteFile(s.AuthorizedKeys, ssh.MarshalAuthorizedKey(userKey), 0o600),
		os.WriteFile(s.KnownHosts, []byte(knownhosts.Line([]string{s.Address()}, s.HostKey)+"\n"), 0o600),
		os.WriteFile(s.path("sshd_config"), []byte(strings.Join(config, "\n")+"\n"), 0o600),
	)
	if err != nil || os.Geteuid() == 0 {
		return err
	}
	return s.Replace("sudo", standInSudo)
}

// Replace makes sessions run a shell script in place of a program.
func (s *Server) Replace(program, script string) error {
	return os.WriteFile(filepath.Join(s.Bin, program), []byte("#!/bin/sh\n"+script+"\n"), 0o700)
}

// NewKey writes a new private key to path, and returns its public half.
func NewKey(path string) (ssh.PublicKey, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(path, pem.EncodeToMemory(block), 0o600); err != nil {
		return nil, err
	}
	return ssh.NewPublicKey(public)
}
