package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	fix "github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

// sshRow is one VM's part of what `bosh ssh --results --json` prints.
type sshRow struct {
	Instance string `json:"instance"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	ExitCode string `json:"exit_code"`
}

func sshResults(t testing.TB, rows ...sshRow) string {
	type table struct{ Rows []sshRow }
	text, err := json.Marshal(struct{ Tables []table }{[]table{{rows}}})
	must(t, err)
	return tempFile(t, "ssh.json", text)
}

func (l *lab) rowOf(vm fix.VM) sshRow {
	records, _ := l.Records(vm.AgentID)
	return sshRow{Instance: vm.Group + "/" + vm.UUID, Stdout: records, ExitCode: "0"}
}

func TestAVMsFileIsHeldAgainstWhatItAcknowledged(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		vm := l.VMs[1]
		old := l.rowOf(vm)
		oldFile := l.recordsFile(vm)
		fresh, err := l.Deploy("shop", "db")
		must(t, err)
		sameNames := l.rowOf(vm)
		must(t, l.ForcePublish())
		cut := l.rowOf(vm)
		cut.Stdout = cut.Stdout[:100]
		missing := sshRow{Instance: old.Instance, ExitCode: "1",
			Stdout: "cat: /var/vcap/instance/dns/records.json: No such file or directory\r\n"}
		good := l.rowOf(l.VMs[0])
		defer l.unchanged()()

		for _, test := range []struct {
			row            sshRow
			severity, says string
		}{
			{old, "critical", "Missing there: " + fresh.UUID + ".db.default.shop.bosh"},
			{sameNames, "warning", "but acknowledged a later one"},
			{cut, "critical", "it is cut short"},
			{missing, "critical", "1 VM has no records.json"},
		} {
			file := sshResults(t, good, test.row)
			out := l.run(10, "check --records", file).finds("vm-records:" + test.severity).says(test.says)
			equal(t, "instances", strings.Join(out.Findings[0].Instances, " "), vm.Name())
			l.jumpbox().run(10, "check --records", sshResults(t, test.row)).finds("vm-records:" + test.severity)
			l.run(14, "verify --records", file).says("vm-records")
		}
		l.run(10, "check --records", oldFile).finds("vm-records:critical").says("every VM has acknowledged a later one")
		l.run(10, "trace", webGroup, "--records", sshResults(t, missing)).lostAt("records").says("no records.json on")

		unreached := sshRow{Instance: old.Instance, Stderr: "ssh: connect to host: timed out", ExitCode: "255"}
		l.run(0, "check --require vm-records --records", sshResults(t, good, unreached)).finds("").says("timed out")
		l.run(0, "verify --records", sshResults(t, good, l.rowOf(vm))).verdict("recovered")
		equal(t, "skipped with no file", l.run(0, "check").skips("vm-records"), true)
	})
}

func TestTheLatestVersionWithAnotherAddressIsFoundOrSkipped(t *testing.T) {
	onEach(t, fix.V283, fix.Healthy, func(t *testing.T, l *lab) {
		row := l.rowOf(l.VMs[0])
		l.jumpbox().run(0, "check --require vm-records --records", sshResults(t, row)).finds("")
		row.Stdout = strings.ReplaceAll(row.Stdout, l.VMs[1].IP, "127.9.9.9")
		file := sshResults(t, row)
		for _, from := range []shell{l.shell, l.jumpbox()} {
			from.run(10, "check --records", file).finds("version-rollback:critical vm-records:critical").
				says("127.9.9.9")
		}
		l.sql("INSERT INTO local_dns_records (ip) VALUES ('later-tombstone')")
		out := l.jumpbox().run(10, "check --records", file).finds("publish-owed:warning")
		equal(t, "skipped", out.skips("vm-records") && out.skips("version-rollback"), true)
	})
}

func TestRecordsComeFromAFolderOrStandardInput(t *testing.T) {
	l := onPostgres(t, fix.V283, fix.Healthy, standin.Options{})
	old := l.rowOf(l.VMs[0])
	_, err := l.Deploy("shop", "db")
	must(t, err)
	folder := t.TempDir()
	l.run(1, "check --records", folder).says("contains no file")
	must(t, os.Rename(l.recordsFile(l.VMs[1]), filepath.Join(folder, "a.json")))
	l.run(0, "check --require vm-records --records", folder)
	must(t, os.Rename(sshResults(t, old), filepath.Join(folder, "b.json")))
	l.run(10, "check --records", folder).finds("vm-records:critical").says(l.VMs[0].Name())

	piped := func(text string) shell {
		from := l.shell
		from.wrapper = []string{"sh", "-c", `cat "$INPUT" | "$0" "$@"`}
		return from.with("INPUT=" + tempFile(t, "input", text))
	}
	twoDeployments := readFile(t, sshResults(t, l.rowOf(l.VMs[1]))) + "\n" + readFile(t, sshResults(t, old))
	piped(twoDeployments).run(10, "check --records -").finds("vm-records:critical")
	piped(old.Instance+": stdout | "+old.Stdout).run(1, "check --records -").
		says("standard input", "without --results and --json")
}
