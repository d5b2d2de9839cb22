package e2e

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cloudfoundry/bosh-cli/v7/director/template"
	"github.com/cloudfoundry/bosh-cli/v7/release"
	"github.com/cloudfoundry/bosh-cli/v7/templatescompiler"
	"github.com/cloudfoundry/bosh-cli/v7/templatescompiler/erbrenderer"
	"github.com/cloudfoundry/bosh-utils/fileutil"
	"github.com/cloudfoundry/bosh-utils/logger"
	"github.com/cloudfoundry/bosh-utils/property"
	"github.com/cloudfoundry/bosh-utils/system"
	"github.com/cloudfoundry/bosh-utils/uuid"
	"github.com/cppforlife/go-patch/patch"
	"gopkg.in/yaml.v2"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const directorManifest = `
releases: [{name: bosh}]
instance_groups: [{name: bosh, jobs: [{name: director, release: bosh}], properties: {director: {name: stand-in}}}]
`

// applyOps applies the ops file twice, and then the site's own. It returns the tarball and the job's properties.
func applyOps(t *testing.T, tarball, own string) (string, property.Map) {
	shipped := readFile(t, repoRoot+"/contrib/bosh-release/ops.yml")
	var definitions []patch.OpDefinition
	must(t, yaml.Unmarshal([]byte(shipped+shipped+own), &definitions))
	ops, err := patch.NewOpsFromDefinitions(definitions)
	must(t, err)
	text, err := template.NewTemplate([]byte(directorManifest)).Evaluate(
		template.StaticVariables{"bosh_dns_repair_release": tarball}, ops, template.EvaluateOpts{ExpectAllKeys: true})
	must(t, err)
	var manifest struct {
		Releases []struct{ Name, URL string }
		Groups   []struct {
			Jobs []struct {
				Name, Release string
				Properties    map[any]any
			}
		} `yaml:"instance_groups"`
	}
	must(t, yaml.Unmarshal(text, &manifest))
	jobs := manifest.Groups[0].Jobs
	equal(t, "what was added", fmt.Sprint(len(manifest.Releases), len(jobs), " ", manifest.Releases[1].Name, " ", jobs[1].Name, " ", jobs[1].Release),
		"2 2 bosh-dns-repair bosh-dns-repair bosh-dns-repair")
	properties, err := property.BuildMap(jobs[1].Properties)
	must(t, err)
	return strings.TrimPrefix(manifest.Releases[1].URL, "file://"), properties
}

// installRelease does with bosh-cli's own packages what create-env does, with the lab's root for /var/vcap.
func (l *lab) installRelease(t *testing.T, tarball, ownOps string) {
	tarball, properties := applyOps(t, tarball, ownOps)
	quiet := logger.NewLogger(logger.LevelNone)
	fs, runner := system.NewOsFileSystem(quiet), system.NewExecCmdRunner(quiet)
	read, err := release.NewProvider(runner, fileutil.NewTarballCompressor(runner, fs), nil, fs, quiet).
		NewExtractingArchiveReader().Read(tarball)
	must(t, err)
	defer func() { must(t, read.CleanUp()) }()
	equal(t, "the release", read.Name()+" "+read.Version(), "bosh-dns-repair 1.2.3")
	job, pkg := read.Jobs()[0], read.Packages()[0]
	equal(t, "the job's package", job.Packages[0].Name(), pkg.Name())
	for path, digest := range map[string]string{job.ArchivePath(): job.ArchiveDigest(), pkg.ArchivePath(): pkg.ArchiveDigest()} {
		equal(t, "the digest of "+path, fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(readFile(t, path)))), digest)
	}
	sh(t, pkg.ExtractedPath(), "bash -x packaging", "BOSH_INSTALL_TARGET="+l.Path("packages/"+pkg.Name()))

	renderer := templatescompiler.NewJobRenderer(erbrenderer.NewERBRenderer(fs, runner, quiet), fs, uuid.NewGenerator(), quiet)
	rendered, err := renderer.Render(*job, &properties, property.Map{}, property.Map{}, "bosh", "127.0.0.1")
	must(t, err)
	defer rendered.DeleteSilently()
	for _, file := range append(strings.Fields(sh(t, rendered.Path(), "find bin config -type f")), "monit") {
		text := strings.ReplaceAll(readFile(t, filepath.Join(rendered.Path(), file)), "/var/vcap", l.Root)
		must(t, l.Write("jobs/"+job.Name()+"/"+file, text))
	}
}

// startMonit runs a real one for the job alone. It returns its command line.
func (l *lab) startMonit(t *testing.T) string {
	sockets, err := os.MkdirTemp("/tmp", "monit-") // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(sockets) })
	settings := tempFile(t, "monitrc", fmt.Sprintf("set daemon 1\nset pidfile %[1]s/pid\nset statefile %[1]s/state\n"+
		"set idfile %[1]s/id\nset httpd unixsocket %[1]s/monit allow operator:local\n%s", sockets,
		readFile(t, l.Path("jobs/bosh-dns-repair/monit"))))
	daemon := exec.Command("monit", "-c", settings, "-I")
	must(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
		_ = exec.Command(l.Path("jobs/bosh-dns-repair/bin/ctl"), "stop").Run()
	})
	return "monit -B -c " + settings
}

func settingOps(settings map[string]any) string {
	var ops []map[string]any
	for key, value := range settings {
		ops = append(ops, map[string]any{
			"type": "replace", "value": value,
			"path": "/instance_groups/name=bosh/jobs/name=bosh-dns-repair/properties/bosh_dns_repair/" + key + "?",
		})
	}
	text, _ := yaml.Marshal(ops)
	return string(text)
}

func TestPackagedReleaseAlertsAndRepairsOnTheDirector(t *testing.T) {
	l := onPostgres(t, fix.V270, fix.Healthy, standin.Options{})
	dist := t.TempDir()
	sh(t, repoRoot, "make -s bosh-release VERSION=1.2.3 DIRECTOR_ARCHS="+runtime.GOARCH, "DIST="+dist)
	tarball := dist + "/bosh-dns-repair-release_1.2.3.tgz"
	identity, err := l.Authority.Issue("127.0.0.1")
	must(t, err)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	address := taken.Addr().String()
	settings := map[string]any{"listen": address, "interval": "1s", "tls": map[string]string{
		"certificate": string(identity.Certificate), "private_key": string(identity.Key), "ca": string(l.Authority.Certificate),
	}}
	l.installRelease(t, tarball, settingOps(settings))
	log := func() string {
		text, _ := os.ReadFile(l.Path("sys/log/bosh-dns-repair/watch.log"))
		return string(text)
	}
	awaitLog := func(text string) { eventually(t, text, func() bool { return strings.Contains(log(), text) }) }

	// Neither a port in use nor a missing database may fail the deploy.
	config := readFile(t, l.Path(standin.ConfigFile))
	l.editConfig(`"host":"127.0.0.1","port":`, `"host":"127.0.0.1","port":1,"was":`)
	monit := l.startMonit(t)
	awaitLog("address already in use")
	eventually(t, "monit to see it run", func() bool {
		return strings.Contains(sh(t, "", monit+" summary || true"), "bosh-dns-repair                  OK")
	})
	must(t, taken.Close())
	sh(t, "", monit+" restart bosh-dns-repair")
	awaitLog("Cannot check the director")
	must(t, l.Write(standin.ConfigFile, config))

	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(l.Authority.Certificate)
	stranger := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
	equal(t, "a scrape with no client certificate", fetch(stranger, "https://"+address+"/metrics"), "")

	other := newLab(t, postgres(t), fix.V283, fix.Healthy, standin.Options{})
	second := other.jumpbox().watch("")
	prometheus := startPrometheus(t, address, identity, l.Path(standin.CAFile), second.address)
	prometheus.await("count(bosh_dns_repair_up == 1)", "2")
	equal(t, "alerts for two healthy directors", prometheus.firing("BoshDNSNotDelivered"), "")

	l.sql("INSERT INTO local_dns_blobs (id) VALUES (5418)")
	l.addLateVM("errand")
	eventually(t, "the alert", func() bool { return prometheus.firing("BoshDNSNotDelivered") == address })
	for _, query := range dashboardQueries(t) {
		eventually(t, "data for "+query, func() bool { return len(prometheus.query(query)) > 0 })
	}

	// A deploy with repair on, during a restore.
	bbr := l.Path("jobs/bosh-dns-repair/bin/bbr")
	sh(t, bbr, "./pre-backup-lock; ./post-backup-unlock; ./pre-restore-lock; "+monit+" stop bosh-dns-repair")
	eventually(t, "the stop", func() bool {
		return sh(t, "", "grep -ls '"+l.Path("[pj][a-z]*/bosh-dns-repair/bin")+"' /proc/*/cmdline || true") == ""
	})
	settings["repair"] = true
	l.installRelease(t, tarball, settingOps(settings))
	sh(t, "", monit+" start bosh-dns-repair")
	prometheus.await("count(bosh_dns_repair_paused_since_timestamp_seconds)", "1")
	time.Sleep(2 * time.Second)
	equal(t, "the row during the restore", l.blobless(), "5418 NULL NULL")
	sh(t, bbr, "./post-restore-unlock")
	prometheus.await(`sum(bosh_dns_repair_findings{severity="critical"}) + count(bosh_dns_repair_up == 1)`, "2")
	eventually(t, "the alert to clear", func() bool { return prometheus.firing("BoshDNSNotDelivered") == "" })
	equal(t, "the row", l.blobless(), "5418 5418 NULL")
	l.noSecretIn(log())
}
