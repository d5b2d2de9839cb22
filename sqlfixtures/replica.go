package sqlfixtures

import (
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/kballard/go-shellquote"
)

// Replica starts a copy of the server as it is now, which gets none of its later changes. A read-only one is a stalled
// standby. Any other is a replica that has been promoted. The server must have been started without TLS.
func (s *Server) Replica(readOnly bool) (*Server, error) {
	return startAnew(func() *Server { return &Server{Installation: s.Installation, origin: s, readOnly: readOnly} },
		nil)
}

// replicate returns the command that copies the origin's data, and the one that then serves it.
func (s *Server) replicate(serve []string) (copyData, serveCopy []string, err error) {
	origin := s.origin
	if s.Engine == Postgres {
		script := shellquote.Join(filepath.Join(filepath.Dir(s.Program), "pg_basebackup"), "-h", origin.dir,
			"-p", strconv.Itoa(origin.Port), "-U", "postgres", "-D", "data", "-X", "stream", "-c", "fast")
		if s.readOnly {
			script += ` && case $(cat data/PG_VERSION) in
				9.* | 10 | 11) echo 'standby_mode = on' >data/recovery.conf ;;
				*) touch data/standby.signal ;;
				esac`
		}
		return []string{"sh", "-c", script}, serve, nil
	}
	if s.readOnly {
		serve = append(serve, "--read-only")
	}
	// The files of a frozen server are what a crash would leave, and the copy recovers from that.
	script := fmt.Sprintf(`pid=$(cat %[1]s/pid); kill -STOP "$pid"; cp -R %[1]s/data data; kill -CONT "$pid"`,
		shellquote.Join(origin.dir))
	// One durable commit writes out the log of all those before it.
	return []string{"sh", "-c", script}, serve, execAll(origin.admin, "SET GLOBAL innodb_flush_log_at_trx_commit = 1",
		"CREATE DATABASE IF NOT EXISTS flush_log", "CREATE TABLE IF NOT EXISTS flush_log.t (n int) ENGINE=InnoDB",
		"INSERT INTO flush_log.t VALUES (1)", "FLUSH TABLES")
}
