package sqlfixtures

import (
	"crypto/md5"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	_ "github.com/go-sql-driver/mysql" // registers the driver
	"github.com/google/uuid"
	"github.com/jmoiron/sqlx"
	_ "github.com/lib/pq" // registers the driver
)

// Login is a database user.
type Login struct{ User, Password string }

// Database is one director's database, connected as its owner.
type Database struct {
	*sqlx.DB
	Server  *Server
	Release Release
	Name    string
	Owner   Login
	UUID    string

	instances atomic.Int64
	naming    sync.Mutex
}

// NewDatabase makes a database with the release's tables and a director UUID, and nothing else.
func (s *Server) NewDatabase(release Release) (*Database, error) {
	name := fmt.Sprintf("bosh_%d", s.serial.Add(1))
	d := &Database{Server: s, Release: release, Name: name, Owner: Login{name, uuid.NewString()},
		UUID: uuid.NewString()}
	create := d.createOnPostgres
	if s.Engine == MySQL {
		create = d.createOnMySQL
	}
	if err := create(); err != nil {
		return nil, err
	}
	d.SetMaxIdleConns(4)
	return d, execAll(d.DB, "INSERT INTO variable_sets (id) VALUES (1)",
		fmt.Sprintf("INSERT INTO director_attributes (name, value) VALUES ('uuid', '%s')", d.UUID))
}

func (d *Database) createOnPostgres() error {
	s := d.Server
	template, err := s.template(d.Release)
	if err != nil {
		return err
	}
	// The owner logs in by MD5, which costs far less. NewUser's have the server's own method.
	hashed := Login{d.Owner.User, fmt.Sprintf("md5%x", md5.Sum([]byte(d.Owner.Password+d.Owner.User)))}
	err = execAll(s.admin, s.createUser(hashed)+" IN ROLE "+tableOwner,
		fmt.Sprintf("CREATE DATABASE %s OWNER %[1]s TEMPLATE %s", d.Name, template))
	if err != nil {
		return err
	}
	d.DB, err = sqlx.Open(string(Postgres), d.URL()+"?sslmode=disable&binary_parameters=yes")
	return err
}

func (d *Database) createOnMySQL() error {
	s := d.Server
	err := execAll(s.admin, s.createUser(d.Owner), "CREATE DATABASE "+d.Name,
		fmt.Sprintf("GRANT ALL ON %s.* TO %[1]s", d.Name))
	if err != nil {
		return err
	}
	statements, err := schemaStatements(MySQL, d.Release)
	if err != nil {
		return err
	}
	d.DB, err = sqlx.Open(string(MySQL), fmt.Sprintf(
		"%s:%s@tcp(%s)/%[1]s?parseTime=true&clientFoundRows=true&interpolateParams=true",
		d.Name, d.Owner.Password, s.Address()))
	if err != nil {
		return err
	}
	return execAll(d.DB, statements...)
}

// Drop disconnects and frees the database's space.
func (d *Database) Drop() error {
	_ = d.Close()
	if d.Server.Engine == Postgres {
		_, _ = d.Server.admin.Exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1", d.Name)
	}
	return execAll(d.Server.admin, "DROP DATABASE "+d.Name)
}

// URL returns a --db-url for the owner.
func (d *Database) URL() string { return d.URLFor(d.Owner, d.Server.Address()) }

// URLFor returns a --db-url for another user, or through a proxy.
func (d *Database) URLFor(login Login, address string) string {
	at := url.URL{Scheme: string(d.Server.Engine), User: url.UserPassword(login.User, login.Password), Host: address,
		Path: d.Name}
	return at.String()
}

// Access is what a new user may do, and how it must connect.
type Access struct {
	// Grants are pairs such as "UPDATE ON local_dns_blobs", beyond SELECT on every table.
	Grants []string
	// NeedsCertificate makes the server demand TLS with a client certificate.
	NeedsCertificate bool
}

// NewUser adds a user who may SELECT from every table.
func (d *Database) NewUser(password string, access Access) (Login, error) {
	login := Login{fmt.Sprintf("user_%d", d.Server.serial.Add(1)), password}
	create := []string{d.Server.createUser(login)}
	grantor := d.DB
	grants := append([]string{"SELECT ON ALL TABLES IN SCHEMA public"}, access.Grants...)
	certified := "GRANT certified TO " + login.User
	if d.Server.Engine == MySQL {
		grantor = d.Server.admin
		certified = "ALTER USER " + login.User + " REQUIRE X509"
		grants[0] = "SELECT ON *"
		for i := range grants {
			grants[i] = strings.Replace(grants[i], " ON ", " ON "+d.Name+".", 1)
		}
	}
	if access.NeedsCertificate {
		create = append(create, certified)
	}
	for i := range grants {
		grants[i] = "GRANT " + grants[i] + " TO " + login.User
	}
	if err := execAll(d.Server.admin, create...); err != nil {
		return Login{}, err
	}
	return login, execAll(grantor, grants...)
}

func (s *Server) createUser(login Login) string {
	password := strings.ReplaceAll(login.Password, "'", "''")
	if s.Engine == MySQL {
		return fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", login.User, strings.ReplaceAll(password, `\`, `\\`))
	}
	return fmt.Sprintf("CREATE USER %s PASSWORD '%s'", login.User, password)
}

// SetNextID moves a table's counter. MySQL does not let it fall to or below an id in use.
func (d *Database) SetNextID(table string, id int64) error {
	if d.Server.Engine == MySQL {
		return execAll(d.DB, fmt.Sprintf("ALTER TABLE %s AUTO_INCREMENT = %d", table, id))
	}
	return execAll(d.DB, fmt.Sprintf("SELECT setval(pg_get_serial_sequence('%s', 'id'), %d, false)", table, id))
}

// Run executes a statement written with ? placeholders and "double-quoted" names, on either engine.
func (d *Database) Run(statement string, args ...any) (rows int64, err error) {
	result, err := d.Exec(d.Translate(statement), args...)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", statement, err)
	}
	return result.RowsAffected()
}

// Insert is Run for an INSERT, and returns the new id.
func (d *Database) Insert(statement string, args ...any) (id int64, err error) {
	if d.Server.Engine == Postgres {
		err = d.Get(&id, d.Translate(statement)+" RETURNING id", args...)
		return id, err
	}
	result, err := d.Exec(d.Translate(statement), args...)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", statement, err)
	}
	return result.LastInsertId()
}

// Translate rewrites ? placeholders and "double-quoted" names for the engine.
func (d *Database) Translate(statement string) string {
	if d.Server.Engine == MySQL {
		return strings.ReplaceAll(statement, `"`, "`")
	}
	return d.Rebind(statement)
}

func execAll(db *sqlx.DB, statements ...string) error {
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			return fmt.Errorf("%s: %w", strings.TrimSpace(statement), err)
		}
	}
	return nil
}
