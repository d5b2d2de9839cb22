// Package boshlogin opens the bosh CLI's config, which has the operator's environments and logins.
package boshlogin

import (
	"cmp"
	"fmt"

	boshconfig "github.com/cloudfoundry/bosh-cli/v7/cmd/config"
	boshlogger "github.com/cloudfoundry/bosh-utils/logger"
	boshsystem "github.com/cloudfoundry/bosh-utils/system"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// Open reads the config at path, or the usual one if that is empty. A missing file is an empty config.
func Open(path string) (boshconfig.FSConfig, error) {
	path = cmp.Or(path, "~/.bosh/config")
	disk := boshsystem.NewOsFileSystem(boshlogger.NewLogger(boshlogger.LevelNone))
	config, err := boshconfig.NewFSConfigFromPath(path, disk)

	fullPath, _ := disk.ExpandPath(path)
	text, _ := files.Config.Read(fullPath) // bosh-cli has reported a file that cannot be read
	problem := files.HiddenPasteProblem(text)
	if err != nil {
		problem = files.PasteProblem(text)
	}
	if problem != nil {
		return config, fault.New(fault.Failed, fmt.Sprintf("Cannot use the bosh config %s: %v.", path, problem),
			"Correct that line, or point BOSH_CONFIG at another file.")
	}
	if err != nil {
		return config, fault.New(fault.Failed, "Cannot read the bosh config "+path+".",
			"Check that `bosh environments` works, or point BOSH_CONFIG at another file.")
	}
	return config, nil
}
