package sqlfixtures

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/kballard/go-shellquote"
)

const (
	nobody       = 65534 // PostgreSQL refuses to run as root
	startTimeout = 2 * time.Minute
)

// TLS is a server's certificate and key, and the CA that its clients' certificates must have, all as PEM.
type TLS struct{ CA, Certificate, Key []byte }

// Server is a throw-away database server on loopback.
type Server struct {
	Installation
	Port int

	dir      string
	admin    *sqlx.DB
	lifeline io.Closer
	keeper   *exec.Cmd
	serial   atomic.Int64

	templating sync.Mutex
	templates  map[Release]string

	// origin is set on a replica.
	origin   *Server
	readOnly bool
}

// Start makes and starts a server. It vanishes with its files on Stop, or when this process ends in any way.
// tls may be nil.
func Start(installation Installation, tls *TLS) (*Server, error) {
	return startAnew(func() *Server { return &Server{Installation: installation} }, tls)
}

func startAnew(describe func() *Server, tls *TLS) (server *Server, err error) {
	// Another process can take the port between choosing it and binding it.
	for range 3 {
		server = describe()
		err = server.start(tls)
		if err == nil {
			return server, nil
		}
		server.Stop()
	}
	return nil, fmt.Errorf("starting %s: %w", server.Name, err)
}

// Stop ends the server and removes its files.
func (s *Server) Stop() {
	if s.admin != nil {
		_ = s.admin.Close()
	}
	if s.keeper != nil && s.keeper.Process != nil {
		_ = s.lifeline.Close()
		_ = s.keeper.Wait()
	}
	_ = os.RemoveAll(s.dir)
}

func (s *Server) start(tls *TLS) (err error) {
	s.Port, err = freePort()
	if err != nil {
		return err
	}
	err = s.makeDir(tls)
	if err != nil {
		return err
	}
	initialise, serve := s.launch(s.dir, s.Port, tls != nil)
	if s.origin != nil {
		initialise, serve, err = s.replicate(serve)
		if err != nil {
			return err
		}
	}
	signal := "KILL"
	if s.Engine == Postgres {
		signal = "QUIT" // unlike KILL, this takes the backends and shared memory with it
	}
	// The keeper's standard input closes however this process ends, and it then tidies up.
	script := fmt.Sprintf(`%s >log 2>&1 </dev/null || touch ended
(%s >>log 2>&1 </dev/null & echo $! >pid; wait; touch ended) 2>/dev/null &
read -r _
while [ ! -s pid ]; do sleep 0.1; done
kill -%s "$(cat pid)" 2>/dev/null
wait
rm -rf %s`, shellquote.Join(initialise...), shellquote.Join(serve...), signal, shellquote.Join(s.dir))
	s.keeper = exec.Command("sh", "-c", script)
	s.keeper.Dir = s.dir
	s.keeper.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=" + s.dir, "LC_ALL=C",
		"LD_BIND_NOW=1"} // or each PostgreSQL backend would look its symbols up again
	s.keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if os.Geteuid() == 0 {
		s.keeper.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	s.lifeline, err = s.keeper.StdinPipe()
	if err != nil {
		return err
	}
	err = s.keeper.Start()
	if err != nil {
		return err
	}
	return s.awaitReady()
}

func (s *Server) makeDir(tls *TLS) (err error) {
	s.dir, err = os.MkdirTemp(dataFolder(), "sqlfixtures-")
	if err != nil {
		return err
	}
	write := func(name string, content []byte) error {
		path := filepath.Join(s.dir, name)
		return errors.Join(os.WriteFile(path, content, 0o600), handOver(path))
	}
	rules := "local all postgres trust\nlocal replication postgres trust\n"
	if tls != nil {
		rules += "hostssl all +certified 127.0.0.1/32 md5 clientcert=verify-ca\nhost all +certified 127.0.0.1/32 " +
			"reject\n"
		err = errors.Join(write("ca.pem", tls.CA), write("cert.pem", tls.Certificate), write("key.pem", tls.Key))
	}
	return errors.Join(err, write("hba.conf", []byte(rules+"host all all 127.0.0.1/32 md5\n")), handOver(s.dir))
}

// dataFolder is in memory where there is plenty, which there is not in most containers. It is never TMPDIR: that may
// be closed to the server's user, or too long for a socket's path.
func dataFolder() string {
	const memory, plenty = "/dev/shm", 6 << 30
	var space syscall.Statfs_t
	if syscall.Statfs(memory, &space) == nil && space.Bavail*uint64(space.Bsize) > plenty {
		return memory
	}
	return "/tmp"
}

func handOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

// awaitReady logs in by the socket in the private folder, so that no account without a password listens on TCP.
func (s *Server) awaitReady() (err error) {
	dsn := s.postgresAdmin("postgres")
	lockDown := "CREATE ROLE certified; CREATE ROLE " + tableOwner
	if s.Engine == MySQL {
		dsn = fmt.Sprintf("root@unix(%s/mysql.sock)/", s.dir)
		lockDown = "DROP USER IF EXISTS 'root'@'127.0.0.1', 'root'@'::1'"
	}
	if s.origin != nil {
		lockDown = "SELECT 1" // it came with the copy
	}
	s.admin, err = sqlx.Open(string(s.Engine), dsn)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		_, err = s.admin.Exec(lockDown)
		if err == nil {
			return nil
		}
		if _, running := os.Stat(filepath.Join(s.dir, "ended")); running == nil {
			break
		}
	}
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return fmt.Errorf("%w; its log:\n%s", err, log)
}

func (s *Server) postgresAdmin(database string) string {
	return fmt.Sprintf("host=%s port=%d user=postgres dbname=%s sslmode=disable", s.dir, s.Port, database)
}

// Address returns host:port.
func (s *Server) Address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.Port)) }

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return strconv.Atoi(port)
}
