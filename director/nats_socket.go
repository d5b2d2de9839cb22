package director

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// tcpEstablished is that state's number in /proc/net/tcp.
const tcpEstablished = "01"

// connectedToNATS reports whether sync-dns has an established connection to the port of NATS. It is nil where that
// cannot be seen. The process connects only once it has had something to send, so false alone is no fault.
func (v *VM) connectedToNATS() *bool {
	port := v.config.natsPort()
	pid := v.PID()
	if port == 0 || pid <= 0 {
		return nil
	}
	sockets, err := socketsOf(strconv.Itoa(pid))
	if err != nil {
		return nil
	}
	var connected *bool
	for _, name := range []string{"tcp", "tcp6"} {
		table, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, name))
		if err != nil {
			continue
		}
		connected = new(hasConnection(string(table), sockets, port))
		if *connected {
			break
		}
	}
	return connected
}

func (c *Config) natsPort() int {
	address, err := url.Parse(c.doc.at("mbus").text)
	if err != nil {
		return 0
	}
	port, _ := strconv.Atoi(address.Port())
	return port
}

// socketsOf returns the inodes of the sockets of a process and its descendants. Under bpm the pid file may name an
// init process, whose child is sync-dns.
func socketsOf(pid string) (map[string]bool, error) {
	sockets := map[string]bool{}
	for family := []string{pid}; len(family) > 0; family = family[1:] {
		folder := filepath.Join("/proc", family[0])
		files, err := os.ReadDir(filepath.Join(folder, "fd"))
		if err != nil && family[0] == pid {
			return nil, err
		}
		for _, file := range files {
			target, _ := os.Readlink(filepath.Join(folder, "fd", file.Name()))
			if inode, isSocket := strings.CutPrefix(target, "socket:"); isSocket {
				sockets[strings.Trim(inode, "[]")] = true
			}
		}
		lists, _ := filepath.Glob(filepath.Join(folder, "task/*/children"))
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			family = append(family, strings.Fields(string(children))...)
		}
	}
	return sockets, nil
}

func hasConnection(table string, sockets map[string]bool, port int) bool {
	const remoteAddress, state, inode = 2, 3, 9
	toPort := fmt.Sprintf(":%04X", port)
	for line := range strings.Lines(table) {
		columns := strings.Fields(line)
		if len(columns) > inode && sockets[columns[inode]] && columns[state] == tcpEstablished &&
			strings.HasSuffix(columns[remoteAddress], toPort) {
			return true
		}
	}
	return false
}
