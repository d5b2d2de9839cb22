// Package director is a BOSH director as seen from outside: its config file, API, monit, logs, blobstore and
// publish script.
package director

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Root is the folder that stands for /var/vcap.
type Root string

// DefaultRoot is where a BOSH VM keeps everything.
const DefaultRoot Root = "/var/vcap"

// Path returns a path under the root.
func (r Root) Path(relative string) string { return filepath.Join(string(r), relative) }

// ConfigPath returns the usual place of director.yml.
func (r Root) ConfigPath() string { return r.Path("jobs/director/config/director.yml") }

// IsDirector reports whether the director job is installed here, even if this user may not read it.
func (r Root) IsDirector() bool { return exists(r.Path("jobs/director")) }

// resolve moves a /var/vcap path from a config file under the root.
func (r Root) resolve(path string) string {
	if rest, found := strings.CutPrefix(path, string(DefaultRoot)+"/"); found {
		return r.Path(rest)
	}
	return path
}

// unresolve returns a path as the director VM itself knows it.
func (r Root) unresolve(path string) string {
	if rest, found := strings.CutPrefix(path, string(r)+"/"); found {
		return DefaultRoot.Path(rest)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil || errors.Is(err, fs.ErrPermission)
}
