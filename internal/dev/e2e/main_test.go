// Package e2e tests whole commands, in process or as the real binary, against real database servers and the stand-in director.
package e2e

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/sync/errgroup"

	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const repoRoot = "../../.."

var (
	update      = flag.Bool("update", false, "rewrite the golden files")
	sweep       = flag.Bool("sweep", os.Getenv("E2E_SWEEP") == "true", "run every cut and kill, the limits and the packaging")
	everyCut    = flag.Bool("every-cut", false, "with -sweep, cut each read in all three ways too")
	everyEngine = flag.Bool("every-engine", false, "run every story on every server")

	binary       string
	servers      []*sqlfixtures.Server
	outputSchema *jsonschema.Schema
)

// leftToSweep matches the tests that build releases, fill a limit, start an odd server or repeat a story many times.
// They run with -sweep, or when named.
const leftToSweep = "^Test(Packaged|ATableOverItsLimit|.*Limit.*Cap$|TheOutputOfBoshSSHIsStreamed|AMySQLWithOnly|" +
	"TheConnectionIsCut(While|During)|SSHLinkIsCut|SSHTheRunbooksSnippets)"

func TestMain(m *testing.M) {
	// Most tests wait on a child process, so many more than one a core can run.
	_ = flag.Set("test.parallel", "12")
	flag.Parse()
	debug.SetGCPercent(400)
	if testing.Short() {
		fmt.Println("-short leaves out the end-to-end tests, which need database servers")
		return
	}
	if !*sweep && flag.Lookup("test.run").Value.String() == "" && flag.Lookup("test.skip").Value.String() == "" {
		fmt.Println("Left to -sweep:", leftToSweep)
		_ = flag.Set("test.skip", leftToSweep)
	}
	code, err := runWithServers(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runWithServers(m *testing.M) (int, error) {
	folder, err := os.MkdirTemp(memoryFolder(), "e2e-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(folder)
	if err := errors.Join(os.Chmod(folder, 0o755), os.Setenv("TMPDIR", folder)); err != nil {
		return 0, err
	}
	installations, err := sqlfixtures.Installations()
	if err != nil {
		return 0, err
	}
	binary, servers = filepath.Join(folder, "bosh-dns-repair"), make([]*sqlfixtures.Server, len(installations))
	var setUp errgroup.Group
	setUp.Go(build)
	setUp.Go(loadSchema)
	for i, installation := range installations {
		setUp.Go(func() (err error) {
			servers[i], err = sqlfixtures.Start(installation, nil)
			return err
		})
	}
	defer func() {
		for _, server := range servers {
			if server != nil {
				server.Stop()
			}
		}
	}()
	if err := setUp.Wait(); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// memoryFolder returns one where a sync costs nothing, if it has plenty of room and programs may run there, or else "".
func memoryFolder() string {
	const memory, plenty, noExec = "/dev/shm", 6 << 30, 8
	var space syscall.Statfs_t
	if syscall.Statfs(memory, &space) == nil && space.Bavail*uint64(space.Bsize) > plenty && space.Flags&noExec == 0 {
		return memory
	}
	return ""
}

func build() error {
	command := exec.Command("make", "-s", "-C", repoRoot, "build", "BINARY="+binary, "VERSION="+version)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// loadSchema forbids undocumented keys, which the published schema must allow for the sake of later releases.
func loadSchema() error {
	text, err := os.ReadFile(repoRoot + "/docs/output.schema.json")
	if err != nil {
		return err
	}
	text = bytes.ReplaceAll(text, []byte(`"properties":`), []byte(`"additionalProperties": false, "properties":`))
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("output.schema.json", document); err != nil {
		return err
	}
	outputSchema, err = compiler.Compile("output.schema.json")
	return err
}
