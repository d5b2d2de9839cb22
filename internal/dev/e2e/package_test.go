package e2e

import (
	"debug/buildinfo"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const module = "github.com/bosh-dns-repair/bosh-dns-repair"

func sh(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	command := exec.Command("sh", "-euc", script)
	command.Dir = dir
	command.Env = append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

func runsTheMainJob(t *testing.T, program, version string) {
	l := newLab(t, postgres(t), fix.V270, fix.Founding, standin.Options{})
	l.program = program
	contains(t, l.text(0, "--version"), "bosh-dns-repair version "+version)
	l.run(10, "check")
	l.run(0, "repair -n").verdict("recovered")
}

func TestPackagedArchivesAreReproducibleAndRunTheMainJob(t *testing.T) {
	t.Parallel()
	job, again := t.TempDir(), t.TempDir()
	dist := "make -s dist VERSION=1.2.3 PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH + ownArchOnly
	sh(t, repoRoot, dist, "DIST="+job+"/release")
	sh(t, repoRoot, "umask 077; "+dist, "DIST="+again, "TZ=Asia/Tokyo")
	equal(t, "SHA256SUMS", readFile(t, again+"/SHA256SUMS"), readFile(t, job+"/release/SHA256SUMS"))
	contains(t, sh(t, again, "sha256sum -c SHA256SUMS; tar -xvzf *.tar.gz"),
		"bosh-dns-repair_1.2.3_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz: OK",
		"bosh-dns-repair-release_1.2.3.tgz: OK", "bosh-dns-repair.1", "completions/bosh-dns-repair.bash", "completions/_bosh-dns-repair", "docs/runbook.md")
	program := filepath.Join(again, "bosh-dns-repair")
	runsTheMainJob(t, program, "1.2.3")

	file, err := elf.Open(program)
	must(t, err)
	defer file.Close()
	equal(t, "static", file.Section(".interp") == nil, true)
	built, err := buildinfo.ReadFile(program)
	must(t, err)
	linked := built.String() + sh(t, repoRoot, "go list -deps ./cmd/bosh-dns-repair")
	for _, testOnly := range []string{"standin", "sqlfixtures", "rapid"} {
		equal(t, testOnly+" is linked in", strings.Contains(linked, testOnly), false)
	}

	runsTheConcourseTask(t, job)
}

// A build for another architecture takes minutes, so these tests make none. .ci/run checks those.
const ownArchOnly = " DIRECTOR_ARCHS=" + runtime.GOARCH

func TestPackagedBinaryBesideAMacsRunsOnTheDirector(t *testing.T) {
	s := foundingOverSSH(t)
	folder := t.TempDir()
	sh(t, repoRoot, "VERSION=1.2.3"+ownArchOnly+" scripts/build-for-directors darwin/arm64 "+folder)
	out := s.operator.run(10, "check --ssh-binary", folder+"/bosh-dns-repair-linux-"+runtime.GOARCH)
	out.says(`"tool_version": "1.2.3"`)
}

func runsTheConcourseTask(t *testing.T, job string) {
	var task struct{ Run struct{ Args []string } }
	must(t, yaml.Unmarshal([]byte(readFile(t, repoRoot+"/contrib/concourse-task.yml")), &task))
	must(t, os.Mkdir(job+"/report", 0o755))
	l := newVMLab(t, postgres(t))
	s := overSSH(l.lab)
	s.StopSyncDNS()
	jumpbox := startSSHD(t)
	script := strings.NewReplacer("amd64", runtime.GOARCH, " snapshot ", " snapshot --vcap-root "+s.Root+" ").
		Replace(task.Run.Args[1])
	worker := s.bare.with("BOSH_DIRECTOR_SSH="+s.target(), "BOSH_DIRECTOR_SSH_KEY="+readFile(t, s.server.KeyFile),
		"DIRECTOR_HOST_KEY="+readFile(t, s.server.KnownHosts), "FAIL_ON=warning", "BOSH_ENVIRONMENT=",
		"JUMPBOX="+jumpbox.User+"@"+jumpbox.Address(), "JUMPBOX_KEY="+readFile(t, jumpbox.KeyFile))
	worker.home = job
	worker.wrapper = []string{"sh", task.Run.Args[0], script}
	contains(t, worker.text(10, ""), "critical sync-dns-down")
	equal(t, "the jumpbox was used", jumpbox.Logins() > 0, true)

	s.StartSyncDNS()
	l.awaitTick()
	l.odd.HangDNS.Store(true)
	worker.text(0, "")
	worker = worker.with("VMS=true", "NAMES="+masterName, "BOSH_ENVIRONMENT="+l.URL, "BOSH_CA_CERT="+l.Path(standin.CAFile),
		"BOSH_CLIENT="+standin.AdminUser, "BOSH_CLIENT_SECRET="+standin.AdminPassword)
	contains(t, worker.text(10, ""), "critical vm-", l.odd.Name(), masterName)
}

func TestPackagedByMakeInstall(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	sh(t, repoRoot, "unset PREFIX; make -s install VERSION=1.2.3 BINARY="+root+"/built DESTDIR="+root+ownArchOnly)
	contains(t, readFile(t, root+"/usr/local/share/man/man1/bosh-dns-repair.1"), "COMMANDS", "EXIT STATUS")
	runsTheMainJob(t, root+"/usr/local/bin/bosh-dns-repair", "1.2.3")
}

// The module comes from a local repository, and its dependencies from this machine's module cache.
func TestPackagedByGoInstallFromAGitURL(t *testing.T) {
	t.Parallel()
	work := t.TempDir()
	sh(t, repoRoot, "mkdir $W/repo; cp -R go.mod go.sum cmd director dnsblob internal sqlfixtures $W/repo", "W="+work)
	sh(t, work, `cd repo; git init -q; git add .
		git -c user.name=test -c user.email=test@localhost commit -qm test; git tag v0.9.9; cd ..
		git config --global url."file://$PWD/repo".insteadOf https://`+module+`
		GOPROXY=file://$(go env GOMODCACHE)/cache/download GOMODCACHE=$PWD/modules GOBIN=$PWD \
			go install `+module+"/cmd/bosh-dns-repair@v0.9.9",
		"GIT_CONFIG_GLOBAL="+work+"/gitconfig", "GIT_ALLOW_PROTOCOL=file", "GONOPROXY="+module, "GOSUMDB=off",
		"CGO_ENABLED=0",
		"GOFLAGS=-modcacherw -trimpath")
	runsTheMainJob(t, work+"/bosh-dns-repair", "v0.9.9")
}
