// Command mutants removes each guard that the two vows rest on, one at a time, and fails unless its test notices.
//
// Run it from the root of the repository. It changes no file there: the tests are built once from a copy in which every
// guard has a switch. docs/developing.md says how to add one.
//
// A compile error, a panic or a timeout does not count as noticing. Nor does a test that draws its cases, a scenario that
// fails with only some of five sets of delays, or a test that fails or is skipped with the guard in place. Only the tests
// of internal/store may need a server.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

func main() {
	only := flag.String("only", "", "try only the guards whose name or place has this in it")
	suggest := flag.Bool("suggest", false, "for a guard that goes unnoticed, list the quick tests that do notice")
	flag.Parse()
	chosen := slices.DeleteFunc(allGuards(), func(g guard) bool { return !strings.Contains(g.String(), *only) })
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := try(ctx, ".", chosen, *suggest, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// try returns nil only if the removal of every guard was noticed.
func try(ctx context.Context, root string, guards []guard, suggest bool, out io.Writer) error {
	if len(guards) == 0 {
		return errors.New("no guard was chosen")
	}
	scratch, err := os.MkdirTemp("", "mutants-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	overlay, err := writeOverlay(root, scratch, guards)
	if err != nil {
		return err
	}
	b := &bench{root: root, scratch: scratch, overlay: overlay}
	if err := b.build(ctx, guards, suggest); err != nil {
		return err
	}

	var tests []test
	for _, g := range guards {
		if !slices.Contains(tests, g.test) {
			tests = append(tests, g.test)
		}
	}
	broken := failuresOf(b.folders, func(folder string) error { return b.requirePasses(ctx, folder, tests) })
	if len(broken) > 0 {
		return errors.Join(broken...)
	}
	unnoticed := failuresOf(guards, func(g guard) error {
		err := b.requireFailure(ctx, g)
		if err != nil && suggest {
			err = fmt.Errorf("%w\n    These notice: %s", err, strings.Join(b.noticing(ctx, g), " "))
		}
		return err
	})
	fmt.Fprintf(out, "%d of %d removed guards were noticed, by %d tests.\n",
		len(guards)-len(unnoticed), len(guards), len(tests))
	return errors.Join(unnoticed...)
}

// failuresOf runs check on each item, as many at once as there are cores.
func failuresOf[T any](items []T, check func(T) error) []error {
	failures := make([]error, len(items))
	var checks errgroup.Group
	checks.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		checks.Go(func() error {
			failures[i] = check(item)
			return nil
		})
	}
	_ = checks.Wait() // each failure is kept above
	return slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}
