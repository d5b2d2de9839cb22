package e2e

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// ownServer starts one more server like that one, for a test that copies it or bends its clock.
func ownServer(t *testing.T, installation fix.Installation) *fix.Server {
	server, err := fix.Start(installation, nil)
	must(t, err)
	t.Cleanup(server.Stop)
	return server
}

func replicaOf(t *testing.T, server *fix.Server, readOnly bool) *fix.Server {
	replica, err := server.Replica(readOnly)
	must(t, err)
	t.Cleanup(replica.Stop)
	return replica
}

// openFolder is one that a server's own user can read.
func openFolder(t *testing.T) string {
	folder, err := os.MkdirTemp("/tmp", "e2e-open-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	must(t, os.Chmod(folder, 0o755))
	return folder
}

// clockAhead returns an installation whose server runs under libfaketime.
func clockAhead(t *testing.T, real fix.Installation, by time.Duration) fix.Installation {
	library, err := exec.Command("faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD").Output()
	must(t, err)
	bin := filepath.Join(openFolder(t), "bin")
	must(t, os.Mkdir(bin, 0o755))
	wrap := func(program, environment string) string {
		path := filepath.Join(bin, filepath.Base(program))
		must(t, os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\n%s exec %s \"$@\"\n", environment, program), 0o755))
		return path
	}
	wrap(filepath.Join(filepath.Dir(real.Program), "initdb"), "")
	wrap(filepath.Join(filepath.Dir(real.Program), "..", "bin", "mariadb-install-db"), "")
	real.Program = wrap(real.Program, fmt.Sprintf("LD_PRELOAD='%s' FAKETIME=+%.0f FAKETIME_DONT_FAKE_MONOTONIC=1 FAKETIME_DISABLE_SHM=1",
		bytes.TrimSpace(library), by.Seconds()))
	return real
}

// pooler starts pgbouncer in transaction mode with a single backend, which every client then shares.
func (l *lab) pooler(t *testing.T) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := listener.Addr().(*net.TCPAddr)
	must(t, listener.Close())
	folder := openFolder(t)
	owner := l.DB.Owner
	must(t, os.WriteFile(folder+"/users", fmt.Appendf(nil, "%q %q\n", owner.User, owner.Password), 0o644))
	must(t, os.WriteFile(folder+"/pgbouncer.ini", fmt.Appendf(nil, `[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = md5
auth_file = %s/users
pool_mode = transaction
default_pool_size = 1
`, l.DB.Server.Port, address.Port, folder), 0o644))

	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer"
	}
	bouncer := exec.Command(program, folder+"/pgbouncer.ini")
	if os.Geteuid() == 0 {
		bouncer.Args = append(bouncer.Args, "-u", "nobody")
	}
	must(t, bouncer.Start())
	t.Cleanup(func() {
		_ = bouncer.Process.Kill()
		_ = bouncer.Wait()
	})
	eventually(t, "pgbouncer", func() bool {
		conn, err := net.Dial("tcp", address.String())
		return err == nil && conn.Close() == nil
	})
	return l.DB.URLFor(owner, address.String()) + "?sslmode=disable"
}
