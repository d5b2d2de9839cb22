package remote

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// binary is a program that may be sent. Its file stays open, so an upgrade meanwhile cannot change what is sent.
type binary struct {
	path   string
	file   *os.File
	size   int64
	digest []byte
	arch   string // as Go names it; empty unless this is a Linux program for one that we build
	static bool
}

func readBinary(path string) (binary, error) {
	file, err := os.Open(path)
	if err != nil {
		return binary{}, unreadableBinary(path, err)
	}
	found := binary{path: path, file: file}
	header, err := elf.NewFile(file)
	if err != nil {
		return found, nil //nolint:nilerr // it has no arch, which its caller reports
	}
	found.arch = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[header.Machine]
	found.static = header.Section(".interp") == nil
	hash := sha256.New()
	found.size, err = io.Copy(hash, file)
	if err != nil {
		return binary{}, unreadableBinary(path, err)
	}
	found.digest = hash.Sum(nil)
	return found, nil
}

func unreadableBinary(path string, err error) error {
	return fault.Wrap(err, fault.Failed, fmt.Sprintf("Cannot read the binary %s: %v.", path, files.Cause(err)),
		"Check the path.")
}

// archOf reads the output of uname -sm.
func archOf(platform string) (string, error) {
	switch strings.TrimSpace(platform) {
	case "Linux x86_64":
		return "amd64", nil
	case "Linux aarch64", "Linux arm64":
		return "arm64", nil
	}
	return "", fault.New(fault.Failed, fmt.Sprintf("That machine is %q, and no director runs on that.", platform),
		"Give --ssh the address of the director VM.")
}

// program is this very program. Its file is read while ssh logs in.
type program struct {
	path string
	read func() (binary, error)
}

func programAt(path string) program {
	return program{path, sync.OnceValues(func() (binary, error) { return readBinary(path) })}
}

// chooseBinary returns the operator's choice, else this program, else the one beside it.
func chooseBinary(arch string, chosen *binary, self program) (binary, error) {
	name := "bosh-dns-repair-linux-" + arch
	if chosen != nil && chosen.arch != arch {
		return binary{}, fault.New(fault.Failed,
			fmt.Sprintf("The director is linux/%s, and --ssh-binary %s is not a program for that.", arch, chosen.path),
			"Name "+name+" from a release archive.")
	}
	if chosen != nil {
		return *chosen, nil
	}
	own, ownErr := self.read()
	ownFits := ownErr == nil && own.arch == arch
	if ownFits && own.static {
		return own, nil
	}
	folder := filepath.Dir(self.path)
	beside, err := readBinary(filepath.Join(folder, name))
	if err == nil && beside.arch == arch {
		return beside, nil
	}
	if ownFits {
		return own, nil // as `go install` links it, which works if the director's C library is new enough
	}
	return binary{}, fault.New(fault.Failed,
		fmt.Sprintf("The director is linux/%s, and there is no binary for that in %s.", arch, folder),
		"Put "+name+" there, from the release archive, or name it with --ssh-binary.")
}

// ownPath follows links, since a package manager links to the folder where it unpacked the archive.
func ownPath() (string, error) {
	path, err := os.Executable()
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", fault.Wrap(err, fault.Failed, fmt.Sprintf("Cannot find this program's own file: %v.", err),
			"Install it again.")
	}
	return path, nil
}
