package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A scenario of the simulation has other delays each time, so one that notices by luck will not notice each time.
const scenarioTakes = 5

// bench builds and runs the tests of the copy.
type bench struct {
	root, scratch, overlay string
	folders                []string
}

func (b *bench) build(ctx context.Context, guards []guard, withOwnTests bool) error {
	for _, g := range guards {
		tested, _ := split(g.test)
		b.folders = append(b.folders, tested)
		if own, _ := split(g.place); withOwnTests {
			b.folders = append(b.folders, own)
		}
	}
	b.folders = slices.Compact(slices.Sorted(slices.Values(b.folders)))
	arguments := []string{"test", "-c", "-vet=off", "-ldflags=-s -w", "-overlay", b.overlay, "-o", b.scratch + "/"}
	for _, folder := range b.folders {
		arguments = append(arguments, "./"+folder)
	}
	build := exec.CommandContext(ctx, "go", arguments...)
	build.Dir = b.root
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("the copy does not compile, which proves nothing about any guard: %w\n%s", err, output)
	}
	return nil
}

// run returns the output of a folder's tests, without the guard that is named removed.
func (b *bench) run(ctx context.Context, folder, removed string, takes int, pattern string) string {
	// Only SQL needs a server to be tested.
	short := "-test.short=" + strconv.FormatBool(folder+"." != store)
	tests := exec.CommandContext(ctx, filepath.Join(b.scratch, path.Base(folder)+".test"), short, "-test.v",
		"-test.timeout=5m", "-test.count="+strconv.Itoa(takes), "-test.run="+pattern, "-test.skip="+sampling)
	tests.Dir = filepath.Join(b.root, folder)
	tests.Env = append(os.Environ(), switchVariable+"="+removed)
	output, err := tests.CombinedOutput()
	if err != nil {
		return fmt.Sprintf("%s%v\n", output, err)
	}
	return string(output)
}

func takesIn(folder string) int {
	if folder+"." == sim {
		return scenarioTakes
	}
	return 1
}

// count says how often the output shows a test, and not just one of its subtests, to end in that way.
func count(output, ending string, t test) int {
	_, name := split(t)
	name, _, _ = strings.Cut(name, "/")
	return strings.Count(output, "\n--- "+ending+": "+name+" ")
}

// requirePasses runs a folder's tests with every guard in place.
func (b *bench) requirePasses(ctx context.Context, folder string, all []test) error {
	var tests []test
	var patterns []string
	for _, t := range all {
		if own, name := split(t); own == folder {
			tests = append(tests, t)
			patterns = append(patterns, patternFor(name))
		}
	}
	if len(tests) == 0 {
		return nil
	}
	output := b.run(ctx, folder, "", takesIn(folder), strings.Join(patterns, "|"))
	failed := slices.DeleteFunc(tests, func(t test) bool { return count(output, "PASS", t) == takesIn(folder) })
	if len(failed) > 0 {
		return fmt.Errorf("%s\neach of %v must be a quick, directed test that passes with every guard in place", output, failed)
	}
	return nil
}

func patternFor(name string) string { return "^" + strings.ReplaceAll(name, "/", "$/^") + "$" }

// panicked finds a crash or a timeout, also one that the simulation has caught.
var panicked = regexp.MustCompile(`(?m)^panic: |panicked: `)

func (b *bench) requireFailure(ctx context.Context, g guard) error {
	folder, name := split(g.test)
	output := b.run(ctx, folder, g.String(), takesIn(folder), patternFor(name))
	switch failures := count(output, "FAIL", g.test); {
	case panicked.MatchString(output):
		return fmt.Errorf("%s\n    Without it %s panics or hangs, which does not show what it guards", g, g.test)
	case failures < takesIn(folder):
		return fmt.Errorf("%s\n    Without it %s fails only %d times of %d", g, g.test, failures, takesIn(folder))
	}
	return nil
}

var failedTest = regexp.MustCompile(`(?m)^--- FAIL: (\w+)`)

// noticing lists the tests of the guard's own package, and the scenarios, that fail without it.
func (b *bench) noticing(ctx context.Context, g guard) (tests []string) {
	own, _ := split(g.place)
	for _, folder := range b.folders {
		if folder != own && folder+"." != sim {
			continue
		}
		for _, match := range failedTest.FindAllStringSubmatch(b.run(ctx, folder, g.String(), 1, ""), -1) {
			tests = append(tests, folder+"."+match[1])
		}
	}
	return tests
}
