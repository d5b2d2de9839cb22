package dbconn

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestParseURL(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://u:p@db.test/bosh":                                  "postgres u:p db.test:5432/bosh prefer",
		" PostgreSQL://u@[::1]:6432/bosh\r\n":                          "postgres u: [::1]:6432/bosh prefer",
		"postgres://u@corp:p@ss@db.test/bosh":                          "postgres u@corp:p@ss db.test:5432/bosh prefer",
		"postgres:///bosh?host=/run/postgresql&user=u&password=p%23":   "postgres u:p# /run/postgresql/bosh prefer",
		"postgres://u@db.test/bosh?sslmode=disable&connect_timeout=5":  "postgres u: db.test:5432/bosh disable",
		"postgres://u@db.test/bosh?sslrootcert=/ca":                    "postgres u: db.test:5432/bosh verify-full /ca",
		"postgres://u@db.test/bosh?sslmode=verify-ca&sslrootcert=/ca":  "postgres u: db.test:5432/bosh verify-ca /ca",
		"postgres://u@db.test/bosh?sslcert=/c&sslkey=/k":               "postgres u: db.test:5432/bosh require /c /k",
		"mysql://u:p@db.test/bosh":                                     "mysql u:p db.test:3306/bosh prefer",
		"mysql2://u@db.test/bosh?ssl-mode=VERIFY_IDENTITY&ssl-ca=/ca":  "mysql u: db.test:3306/bosh verify-full /ca",
		"mariadb://u@db.test:3307/bosh?tls=skip-verify&parseTime=true": "mysql u: db.test:3307/bosh require",
		"mysql://u@localhost/bosh?socket=/run/my.sock":                 "mysql u: /run/my.sock/bosh prefer",
	} {
		db, err := ParseURL(text)
		got := fmt.Sprintf("%s %s:%s %s/%s %s %s %s %s", db.Engine, db.User, db.Password, db.Address(), db.Name, db.TLS,
			db.CAFile, db.CertFile, db.KeyFile)
		got = strings.Join(strings.Fields(got), " ")
		if err != nil || got != want {
			t.Errorf("%q: got %q, %v, want %q", text, got, err, want)
		}
	}
}

func TestParseURLRefusesWithoutQuotingThePassword(t *testing.T) {
	for text, want := range map[string]string{
		"":                                             "must start with postgres://",
		"host=db.test password=hunter2":                "must start with postgres://",
		"sqlite://u:hunter2@db.test/bosh":              "must start with postgres://",
		"u:hunter2@tcp(db.test)/bosh":                  "not a valid URL",
		"postgres://u:hunter2%@db.test/bosh":           "not a valid URL",
		"postgres://u:12/hunter2@db.test/bosh":         "not a valid URL",
		"postgres://u:12?hunter2@db.test/bosh":         "not a valid URL",
		"postgres://u:12#hunter2@db.test/bosh":         "not a valid URL",
		"postgres://u:a@hunter2/b@db.test/bosh":        "not a valid URL",
		"postgres://u@db.test/bosh?password=hunter2#b": "not a valid URL",
		"postgres://u:a@b?hunter2@db.test/bosh":        "it has an option other than",
		"postgres://u@db.test/bosh?password=hunter2%":  "its options are malformed",
		"postgres://u@db.test/bosh?sslmode=hunter2":    "sslmode must be disable",
		"postgres://u:hunter2@db.test:0/bosh":          "its port is out of range",
		"postgres://u:hunter2@db.test:65536/bosh":      "its port is out of range",
		"postgres://u:hunter2@db.test":                 "it needs a user, a host and a database name",
		"postgres://u:hunter2@/bosh":                   "it needs a user, a host and a database name",
		"postgres://:hunter2@db.test/bosh":             "it needs a user, a host and a database name",
	} {
		if _, err := ParseURL(text); err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestParseURLTakesAnyEncodedPassword(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.String().Draw(t, "password")
		db, err := ParseURL("mysql://" + url.UserPassword("u", password).String() + "@db.test/bosh")
		if err != nil || db.Password != password || db.Host != "db.test" {
			t.Errorf("got %#v, %v", db, err)
		}
	})
}
