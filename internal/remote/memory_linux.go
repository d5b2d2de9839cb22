package remote

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// inMemory returns a path that yields content for as long as this process lives, and that is on no file system.
func inMemory(content []byte) (string, error) {
	descriptor, err := unix.MemfdCreate("login", unix.MFD_CLOEXEC)
	if err != nil {
		return "", err
	}
	_, err = unix.Write(descriptor, content)
	return "/proc/self/fd/" + strconv.Itoa(descriptor), err
}
