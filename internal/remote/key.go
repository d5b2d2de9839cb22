package remote

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// identity is the key of --ssh-key, in a file that OpenSSH accepts.
type identity struct {
	path string
	// needsAgent is true of a key that has a passphrase, lives in hardware, or was named by its public half.
	needsAgent bool
	// scratch is the folder of a private copy, if one had to be made.
	scratch string
}

// IsKeyText tells the text of a key from the name of a file.
func IsKeyText(value string) bool { return strings.Contains(value, "PRIVATE KEY-----") }

// prepareKey accepts a key as people save it. OpenSSH would refuse one that others may read, that kept its indentation
// from YAML or its \n from JSON, or that lacks its last line end.
func prepareKey(value string) (identity, error) {
	text := []byte(value)
	if !IsKeyText(value) {
		var err error
		text, err = files.Certificate.Read(value)
		if err != nil {
			return identity{}, err
		}
	}
	clean := files.CleanPEM(bytes.ReplaceAll(text, []byte(`\n`), []byte("\n")))
	_, _, _, _, notPublic := ssh.ParseAuthorizedKey(clean)
	isPrivate := bytes.HasPrefix(clean, []byte("-----BEGIN ")) && IsKeyText(string(clean))
	if notPublic != nil && !isPrivate {
		return identity{}, notAKey(value)
	}
	_, unusableAlone := ssh.ParseRawPrivateKey(clean)
	key := identity{path: value, needsAgent: unusableAlone != nil}
	if bytes.Equal(text, clean) && opensAsItIs(value, len(clean)) {
		return key, nil
	}
	return key.copied(clean)
}

func notAKey(value string) error {
	name := "The file " + value
	if IsKeyText(value) {
		name = "The text"
	}
	return fault.New(fault.Failed, name+" given to --ssh-key is not an SSH private key.",
		"Save the key alone, from its BEGIN line to its END line.")
}

// opensAsItIs also wants the size of the text that was read, since reading drops a byte-order mark.
func opensAsItIs(path string, cleanSize int) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(cleanSize) || info.Mode().Perm()&0o077 != 0 {
		return false
	}
	// OpenSSH expands these characters, and closes the descriptors that it inherits.
	return !strings.ContainsAny(path, "%$~") && !strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "/proc/")
}

func (key identity) copied(text []byte) (identity, error) {
	var err error
	key.scratch, err = os.MkdirTemp("", "bosh-dns-repair-")
	if err == nil {
		key.path = filepath.Join(key.scratch, "ssh-key")
		err = os.WriteFile(key.path, text, 0o600)
	}
	if err != nil {
		key.discard()
		return identity{}, fault.Wrap(err, fault.Failed,
			fmt.Sprintf("Cannot make a private copy of the SSH key: %v.", err),
			"Set TMPDIR to a folder that this user may write.")
	}
	return key, nil
}

// discard removes any copy.
func (key identity) discard() {
	if key.scratch != "" {
		_ = os.RemoveAll(key.scratch)
	}
}
