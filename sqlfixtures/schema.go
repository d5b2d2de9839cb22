// Package sqlfixtures gives tests a director's database on a real server: throw-away PostgreSQL and MySQL servers on
// loopback, the director's tables for each release, and named kinds of damage.
package sqlfixtures

import (
	_ "embed"
	"strconv"
	"strings"
	"text/template"
)

// Engine is the kind of server. MariaDB counts as MySQL.
type Engine string

// The engines that a director runs on.
const (
	Postgres Engine = "postgres"
	MySQL    Engine = "mysql"
)

// Release is a director version whose tables are known.
type Release string

// One release for each generation of the tables.
const (
	V262 Release = "262.3.0"
	V268 Release = "268.7.0"
	V270 Release = "270.7.0"
	V283 Release = "283.1.6"
)

// Major returns the release's first number.
func (r Release) Major() int {
	first, _, _ := strings.Cut(string(r), ".")
	major, _ := strconv.Atoi(first)
	return major
}

//go:embed schema.sql.tmpl
var schemaTemplate string

type dialect struct {
	Major                              int
	Postgres                           bool
	ID, BigID, Name, Text, Time, Quote string
}

func schemaStatements(engine Engine, release Release) ([]string, error) {
	types := dialect{
		Major: release.Major(), Postgres: true, ID: "serial PRIMARY KEY", BigID: "bigserial PRIMARY KEY",
		Name: "text", Text: "text", Time: "timestamp", Quote: `"`,
	}
	if engine == MySQL {
		types = dialect{
			Major: release.Major(), ID: "int AUTO_INCREMENT PRIMARY KEY", BigID: "bigint AUTO_INCREMENT PRIMARY KEY",
			Name: "varchar(255)", Text: "longtext", Time: "datetime", Quote: "`",
		}
	}
	var script strings.Builder
	if err := template.Must(template.New("schema").Parse(schemaTemplate)).Execute(&script, types); err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(strings.TrimSpace(script.String()), ";"), ";"), nil
}
