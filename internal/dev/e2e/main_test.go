// Package e2e tests the real binary against real database servers and the stand-in director.
package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/sync/errgroup"

	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const repoRoot = "../../.."

var (
	update = flag.Bool("update", false, "rewrite the golden files")

	binary       string
	servers      []*sqlfixtures.Server
	outputSchema *jsonschema.Schema
)

func TestMain(m *testing.M) {
	// Most tests wait on a child process, so many more than one a core can run.
	_ = flag.Set("test.parallel", "8")
	flag.Parse()
	if testing.Short() {
		fmt.Println("-short leaves out the end-to-end tests, which need database servers")
		return
	}
	code, err := runWithServers(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runWithServers(m *testing.M) (int, error) {
	folder, err := os.MkdirTemp("", "e2e-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(folder)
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

func build() error {
	command := exec.Command("make", "-s", "-C", repoRoot, "build", "BINARY="+binary)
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
