package sqlfixtures

import (
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"
)

// tableOwner owns the tables of a template, and so of its copies. Each copy's own user is a member.
const tableOwner = "table_owner"

// template returns what follows TEMPLATE in a statement that copies the release's empty tables. On PostgreSQL that is
// several times cheaper than making them.
func (s *Server) template(release Release) (string, error) {
	s.templating.Lock()
	defer s.templating.Unlock()
	if clause := s.templates[release]; clause != "" {
		return clause, nil
	}
	name := fmt.Sprintf("tables_%d", s.serial.Add(1))
	if err := s.makeTemplate(name, release); err != nil {
		return "", err
	}
	var number int
	if err := s.admin.Get(&number, "SHOW server_version_num"); err != nil {
		return "", err
	}
	clause := name
	if number >= 150000 {
		clause += " STRATEGY FILE_COPY" // older servers know no other way
	}
	if s.templates == nil {
		s.templates = map[Release]string{}
	}
	s.templates[release] = clause
	return clause, nil
}

func (s *Server) makeTemplate(name string, release Release) error {
	statements, err := schemaStatements(Postgres, release)
	if err != nil {
		return err
	}
	if err := execAll(s.admin, "CREATE DATABASE "+name+" OWNER "+tableOwner+" TEMPLATE template0"); err != nil {
		return err
	}
	tables, err := sqlx.Open(string(Postgres), s.postgresAdmin(name)+" role="+tableOwner)
	if err != nil {
		return err
	}
	return errors.Join(execAll(tables, statements...), tables.Close())
}
