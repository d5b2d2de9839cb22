//go:build testnet

package nete2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/testnet"
)

// oneQueryCommit sends each name one query, and tests no hop by itself.
const oneQueryCommit = "690bec5"

// BenchmarkOneName fails if testing every hop of a healthy VM takes over 1.5 times as long as oneQueryCommit's check.
func BenchmarkOneName(b *testing.B) {
	oneQuery := buildCommit(b, oneQueryCommit)
	for _, stemcell := range []testnet.Stemcell{testnet.Jammy, testnet.Noble} {
		n := start(b, testnet.Spec{Stemcell: stemcell})
		for _, name := range []string{testnet.AliasName, testnet.OutsideName} {
			b.Run(string(stemcell)+"/"+name, func(b *testing.B) {
				const runs = 101 // each makes an RSA key, which takes a random time
				var before, now []time.Duration
				for range runs {
					before = append(before, timeCheck(b, n, oneQuery, name))
					now = append(now, timeCheck(b, n, binary, name))
				}
				slices.Sort(before)
				slices.Sort(now)
				ratio := float64(now[runs/2]) / float64(before[runs/2])
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(before[runs/2].Milliseconds()), "one-query-ms")
				b.ReportMetric(float64(now[runs/2].Milliseconds()), "every-hop-ms")
				b.ReportMetric(ratio, "ratio")
				if ratio > 1.5 {
					b.Errorf("it takes %.2f times as long: %s against %s", ratio, now[runs/2], before[runs/2])
				}
			})
		}
	}
}

// buildCommit builds it from this repository's history, in a folder that the test hosts see.
func buildCommit(b *testing.B, commit string) (program string) {
	b.Helper()
	program = filepath.Join(filepath.Dir(binary), commit)
	const script = `git -C ../../.. archive "$1" | tar -x -C "$2"; make -s -C "$2" build BINARY="$3" VERSION=0.0.0-test`
	build := exec.Command("bash", "-eo", "pipefail", "-c", script, "bash", commit, b.TempDir(), program)
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("building %s, which needs a clone with its history: %v: %s", commit, err, output)
	}
	return program
}

func timeCheck(b *testing.B, from place, program, name string) time.Duration {
	b.Helper()
	began := time.Now()
	output, err := from.Command(program, "check", "--vms", "--name", name).CombinedOutput()
	elapsed := time.Since(began)
	if err != nil || !strings.Contains(string(output), name) {
		b.Fatalf("%s must find that %s resolves: %v: %s", program, name, err, output)
	}
	return elapsed
}
