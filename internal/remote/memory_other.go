//go:build !linux

package remote

import "errors"

// inMemory is needed only on a director, which is always Linux.
func inMemory([]byte) (string, error) { return "", errors.ErrUnsupported }
