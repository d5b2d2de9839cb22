package director

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

const diskTimeout = 5 * time.Second

// Machine reads the health of the director's VM. It returns nil elsewhere, as where director.yml is a copy.
func (v *VM) Machine(ctx context.Context) *dnsblob.Machine {
	if !v.root.IsDirector() {
		return nil
	}
	machine := &dnsblob.Machine{}
	services, err := v.services(ctx)
	if err != nil {
		machine.ProcessesUnseen = "Cannot get monit's status: " + err.Error() + "."
	}
	machine.Processes = slices.DeleteFunc(processesOf(services), func(process dnsblob.MonitProcess) bool {
		return strings.HasPrefix(process.Name, "blobstore") && !v.usesDAV()
	})
	var failures []string
	for _, folder := range []string{"store", "data"} {
		disk, err := v.measureDisk(ctx, folder)
		if err != nil {
			failures = append(failures, fmt.Sprintf("Cannot measure %s: %v.", DefaultRoot.Path(folder), err))
			continue
		}
		machine.Disks = append(machine.Disks, disk)
	}
	machine.DisksUnseen = strings.Join(failures, " ")
	return machine
}

func (v *VM) usesDAV() bool {
	provider := v.config.doc.at("blobstore", "provider").symbol()
	return provider == "davcli" || provider == "dav"
}

// measureDisk asks df, since a child can be given up on when a disk hangs, and a system call cannot.
func (v *VM) measureDisk(ctx context.Context, folder string) (dnsblob.Disk, error) {
	if !exists(v.root.Path(folder)) {
		return dnsblob.Disk{}, errors.New("there is no such folder")
	}
	ctx, cancel := context.WithTimeout(ctx, diskTimeout)
	defer cancel()
	df := newChild(ctx, v.program("df"), "--block-size=1", "--output=size,avail,itotal,iavail", v.root.Path(folder))
	if err := df.Run(); err != nil {
		return dnsblob.Disk{}, v.failure(ctx, df, err)
	}
	return parseDisk(DefaultRoot.Path(folder), df.output.String())
}

// program looks first in the stemcell's own folder of tools, as root's login shell does.
func (v *VM) program(name string) string {
	if own := v.root.Path("bosh/bin/" + name); exists(own) {
		return own
	}
	return name
}

func parseDisk(path, output string) (dnsblob.Disk, error) {
	output = strings.TrimSpace(output)
	figures := output[strings.LastIndexByte(output, '\n')+1:]
	figures = regexp.MustCompile(`-\B`).ReplaceAllString(figures, "0") // a file system that does not count inodes
	disk := dnsblob.Disk{Path: path}
	_, err := fmt.Sscan(figures, &disk.Bytes, &disk.FreeBytes, &disk.Inodes, &disk.FreeInodes)
	if err != nil || disk.Bytes == 0 {
		return dnsblob.Disk{}, errors.New("df gave no size for it")
	}
	return disk, nil
}
