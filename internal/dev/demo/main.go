// Command demo shows the outage and its repair, on a real PostgreSQL and a stand-in director.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

func main() {
	if err := setUp(); err != nil {
		fmt.Fprintln(os.Stderr, "The demo failed:", err)
		os.Exit(1)
	}
}

func setUp() error {
	if len(os.Args) != 2 {
		return errors.New("give it the path of bosh-dns-repair, or run `make demo`")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	heading("Starting a throw-away PostgreSQL, and a stand-in for a v270.7.0 director")
	installation, err := sqlfixtures.System(sqlfixtures.Postgres)
	if err != nil {
		return err
	}
	server, err := sqlfixtures.Start(installation, nil)
	if err != nil {
		return err
	}
	defer server.Stop()
	db, err := server.NewDatabase(sqlfixtures.V270)
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp("", "stand-in-vcap-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	director, err := standin.New(db, root, standin.Options{Tick: time.Second})
	if err != nil {
		return err
	}
	defer director.Close()
	return show(ctx, director, os.Args[1])
}

func show(ctx context.Context, director *standin.Director, binary string) error {
	errand, err := breakDNS(ctx, director)
	if err != nil {
		return err
	}
	for _, step := range []struct {
		args string
		exit int
	}{{"check", 10}, {"repair --dry-run", 10}, {"repair -n", 0}, {"verify", 0}} {
		heading("bosh-dns-repair " + step.args)
		command := exec.CommandContext(ctx, binary, append(strings.Fields(step.args), "--vcap-root", director.Root)...)
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		// The user's own director must stay out of this.
		command.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "BOSH_") })
		if err := command.Run(); command.ProcessState.ExitCode() != step.exit {
			return errors.Join(fmt.Errorf("%s should exit %d", step.args, step.exit), err)
		}
		fmt.Println("(exit", fmt.Sprint(step.exit, ")"))
	}
	_, version := director.Records(errand.AgentID)
	if version == 0 {
		return errors.New("the new VM still has no records")
	}
	heading(fmt.Sprintf("The new VM now holds DNS version %d", version))
	return nil
}

func breakDNS(ctx context.Context, director *standin.Director) (errand sqlfixtures.VM, err error) {
	if err = director.Plant(sqlfixtures.Founding); err != nil {
		return errand, err
	}
	// The VM's record is published before it boots, so it depends on sync-dns for its first blob.
	if errand, err = director.DB.AddVM("shop", "smoke-tests", 2*time.Minute); err != nil {
		return errand, err
	}
	director.SetUnresponsive(errand.AgentID, true)
	if err = errors.Join(director.DB.AddRecord(errand), director.Publish(nil)); err != nil {
		return errand, err
	}
	director.SetUnresponsive(errand.AgentID, false)

	heading("A failed publish once left row 5418 empty. Now a VM is created, and sync-dns logs:")
	director.StartSyncDNS()
	for deadline := time.Now().Add(20 * time.Second); director.Crashes.Load() == 0; {
		if err := fault.Pause(ctx, 50*time.Millisecond); err != nil || time.Now().After(deadline) {
			return errand, errors.Join(errors.New("sync-dns did not crash"), err)
		}
	}
	log, err := os.ReadFile(director.Path(standin.LogFile))
	for line := range strings.Lines(string(log)) {
		_, message, _ := strings.Cut(line, "Director: ")
		fmt.Print("    ", message)
	}
	return errand, err
}

func heading(text string) { fmt.Printf("\n==> %s\n\n", text) }
