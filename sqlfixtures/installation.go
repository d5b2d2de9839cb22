package sqlfixtures

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// PrefixesVariable lists, as PATH does, the prefixes of servers to use in place of the system's two.
const PrefixesVariable = "SQLFIXTURES_PREFIXES"

// Installation is a database server's program on this machine.
type Installation struct {
	Name    string
	Engine  Engine
	Program string
}

// Installations returns the servers that tests should run on: the system's PostgreSQL and MariaDB, or those that
// PrefixesVariable names. A missing one is an error, so that no test is skipped.
func Installations() ([]Installation, error) {
	var all []Installation
	for _, prefix := range filepath.SplitList(os.Getenv(PrefixesVariable)) {
		found := Installation{Name: filepath.Base(prefix), Engine: Postgres,
			Program: filepath.Join(prefix, "bin", "postgres")}
		if _, err := os.Stat(found.Program); err != nil {
			found.Engine = MySQL
			found.Program = filepath.Join(prefix, "bin", "mysqld")
		}
		if _, err := os.Stat(found.Program); err != nil {
			return nil, fmt.Errorf("%s names %s, which has no bin/postgres or bin/mysqld", PrefixesVariable, prefix)
		}
		all = append(all, found)
	}
	if len(all) > 0 {
		return all, nil
	}
	for _, engine := range []Engine{Postgres, MySQL} {
		found, err := System(engine)
		if err != nil {
			return nil, err
		}
		all = append(all, found)
	}
	return all, nil
}

// System finds the server that Debian's package for engine installs, or else one on PATH.
func System(engine Engine) (Installation, error) {
	pattern := "/usr/lib/postgresql/*/bin/postgres"
	program := "postgres"
	name := "postgres"
	pkg := "postgresql"
	if engine == MySQL {
		pattern = "/usr/sbin/mariadbd"
		program = "mariadbd"
		name = "mariadb"
		pkg = "mariadb-server"
	}
	if matches, _ := filepath.Glob(pattern); len(matches) > 0 {
		program = matches[len(matches)-1]
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return Installation{}, fmt.Errorf("no %s server is installed: run `sudo apt-get install %s`", name, pkg)
	}
	return Installation{Name: name, Engine: engine, Program: path}, nil
}

func (i Installation) isMariaDB() bool {
	version, _ := exec.Command(i.Program, "--no-defaults", "--version").Output()
	return strings.Contains(string(version), "MariaDB")
}

// launch returns the command that makes a data folder under dir, and the one that serves it on port.
// Durability is off, since the data is thrown away. The time zone is far from UTC, to expose code that assumes it.
func (i Installation) launch(dir string, port int, withTLS bool) (initialise, serve []string) {
	data := filepath.Join(dir, "data")
	at := func(name string) string { return filepath.Join(dir, name) }
	if i.Engine == Postgres {
		initialise = []string{filepath.Join(filepath.Dir(i.Program), "initdb"), "-D", data, "-U", "postgres", "-E",
			"UTF8", "--locale=C", "-N"}
		serve = []string{
			i.Program, "-D", data, "-h", "127.0.0.1", "-p", fmt.Sprint(port), "-k", dir, "-F", "-N", "200",
			"--hba_file=" + at("hba.conf"), "--full_page_writes=off", "--timezone=Etc/GMT-9",
			"--shared_buffers=32MB",                                              // each CREATE and DROP DATABASE goes through them all
			"--wal_level=hot_standby", "--max_wal_senders=4", "--hot_standby=on", // for Replica
		}
		if withTLS {
			serve = append(serve, "-l", "--ssl_ca_file="+at("ca.pem"), "--ssl_cert_file="+at("cert.pem"),
				"--ssl_key_file="+at("key.pem"))
		}
		return initialise, serve
	}
	storage := []string{"--no-defaults", "--datadir=" + data, "--tmpdir=" + dir, "--innodb-flush-log-at-trx-commit=0",
		"--innodb-doublewrite=0", "--innodb-file-per-table=0", "--innodb-use-native-aio=0",
		"--innodb-flush-method=fsync", "--innodb-log-file-size=16M", "--innodb-buffer-pool-size=64M"}
	initialise = append(append([]string{i.Program}, storage...), "--initialize-insecure")
	if i.isMariaDB() {
		installer := filepath.Join(filepath.Dir(i.Program), "..", "bin", "mariadb-install-db")
		initialise = append(append([]string{installer}, storage...), "--auth-root-authentication-method=normal",
			"--skip-test-db")
	}
	serve = append(append([]string{i.Program}, storage...), "--bind-address=127.0.0.1", fmt.Sprint("--port=", port),
		"--socket="+at("mysql.sock"), "--pid-file="+at("mysql.pid"), "--loose-mysqlx=0", "--skip-log-bin",
		"--skip-name-resolve",
		"--loose-sync-frm=0", "--loose-debug-no-sync", "--character-set-server=utf8", "--default-time-zone=+09:00",
		"--max-connections=300", "--max-connect-errors=1000000")
	if withTLS {
		serve = append(serve, "--ssl-ca="+at("ca.pem"), "--ssl-cert="+at("cert.pem"), "--ssl-key="+at("key.pem"))
	}
	return initialise, serve
}
