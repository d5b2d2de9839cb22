package standin

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// The stand-in's logins. They are distinctive, so that a test can look for them in output.
const (
	AdminUser         = "admin"
	AdminPassword     = "stand-in-admin-7c41e9"
	MonitorUser       = "hm"
	MonitorPassword   = "stand-in-monitor-b85d02"
	MonitorSecret     = "stand-in-client-3fa677"
	BlobstorePassword = "stand-in-blobstore-e20c58"
	RefreshToken      = "stand-in-refresh-91d4ab"
)

// Paths under the root.
const (
	ConfigFile = "jobs/director/config/director.yml"
	CAFile     = "jobs/health_monitor/config/uaa.pem"
	LogFile    = "sys/log/director/sync_dns.stdout.log"
	ErrorFile  = "sys/log/director/sync_dns.stderr.log"
	PIDFile    = "sys/run/bpm/director/sync_dns.pid"
	MonitFile  = "bosh/bin/monit"
)

// Path returns a path under the root.
func (d *Director) Path(relative string) string { return filepath.Join(d.Root, relative) }

// Write makes a file under the root.
func (d *Director) Write(relative, content string) error {
	// A process forked meanwhile would hold the file open, and a script cannot be run while it does.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	path := d.Path(relative)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o750))
}

func (d *Director) layOut(identity Identity) error {
	return errors.Join(
		d.Write(ConfigFile, d.config()),
		d.Write("jobs/director/config/ssl/director.pem", string(identity.Certificate)),
		d.Write(CAFile, string(d.Authority.Certificate)),
		d.Write("jobs/health_monitor/config/health_monitor.yml", fmt.Sprintf(
			`{"director":{"endpoint":%q,"user":%q,"password":%q,`+
				`"client_id":%[2]q,"client_secret":%[4]q,"ca_cert":"/var/vcap/%s"}}`,
			d.URL, MonitorUser, MonitorPassword, MonitorSecret, CAFile)),
		d.layOutPublishScripts(),
		d.layOutDisks(),
		d.Write(MonitFile, d.script("monit $1")),
		d.Write("packages/s3cli/bin/s3cli", d.s3cli()),
		os.MkdirAll(d.Path("store/blobstore/store"), 0o755),
		os.MkdirAll(d.Path("data"), 0o755),
		d.Write(LogFile, ""), d.Write(ErrorFile, ""))
}

func (d *Director) config() string {
	adapter := "postgres"
	if d.DB.Server.Engine == sqlfixtures.MySQL {
		adapter = "mysql2"
	}
	blobstore := fmt.Sprintf(`{"provider":"davcli","options":{"endpoint":"https://127.0.0.1:25250",`+
		`"user":"director","password":%q}}`, BlobstorePassword)
	if d.CloudBlobstore {
		blobstore = fmt.Sprintf(`{"provider":"s3cli","options":{"bucket_name":"dns","region":null,`+
			`"secret_access_key":%q,"s3cli_path":"/var/vcap/packages/s3cli/bin/s3cli"}}`, BlobstorePassword)
	}
	return fmt.Sprintf(`{"name":"stand-in","version":%q,"port":25556,"logging":{"level":%q},`+
		`"db":{"adapter":%q,"host":"127.0.0.1","port":%d,"user":%q,"password":%q,"database":%q,`+
		`"connection_options":{"max_connections":32}},`+
		`"local_dns":{"enabled":true,"include_index":%t},"blobstore":%s,`+
		`"user_management":{"provider":"local","local":{"users":[{"name":%q,"password":%q}]}}}`+"\n",
		d.DB.Release, d.LogLevel, adapter, d.DB.Server.Port, d.DB.Owner.User, d.DB.Owner.Password, d.DB.Name,
		d.IncludeIndex, blobstore, AdminUser, AdminPassword)
}

// s3cli takes "-c CONFIG get ID FILE" and "-c CONFIG exists ID", and wants the right key.
func (d *Director) s3cli() string {
	return fmt.Sprintf(`#!/bin/sh
grep -q %s "$2" || { echo "AccessDenied" >&2; exit 1; }
object=%s/$4
case $3 in
exists) [ -e "$object" ] || exit 3 ;;
get) cp "$object" "$5" 2>/dev/null || { echo "NoSuchKey" >&2; exit 1; } ;;
esac
`, BlobstorePassword, shellquote.Join(d.Path(bucket)))
}
