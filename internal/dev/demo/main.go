// Command demo shows the outage and its repair, on a real PostgreSQL and a stand-in director.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/dev/standin"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const failedName = "master.k8s.internal"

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
	heading("Starting a throw-away PostgreSQL, and stand-ins for a v270.7.0 director and its VMs")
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
	director, err := standin.New(db, filepath.Join(root, "director"), standin.Options{Tick: time.Second})
	if err != nil {
		return err
	}
	defer director.Close()
	fleet, err := director.StartVMs(filepath.Join(root, "vms"))
	if err != nil {
		return err
	}
	defer fleet.Close()
	return show(ctx, director, os.Args[1])
}

func show(ctx context.Context, director *standin.Director, binary string) error {
	errand, err := addErrand(director)
	if err != nil {
		return err
	}
	if err := showCrash(ctx, director); err != nil {
		return err
	}
	if lookUp(errand) == nil {
		return errors.New("the name resolves before the repair")
	}
	const ask = " --vms -d k8s --name " + failedName
	for _, step := range []struct {
		args string
		exit int
	}{{"check" + ask, 10}, {"repair -n" + ask, 0}, {"verify" + ask, 0}} {
		heading("bosh-dns-repair " + step.args)
		args := append(strings.Fields(step.args), "--vcap-root", director.Root, "--borrow-login")
		command := exec.CommandContext(ctx, binary, args...)
		command.Stdout = os.Stdout
		command.Stderr = os.Stderr
		// The user's own director must stay out of this.
		command.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "BOSH_") })
		err := command.Run()
		if command.ProcessState.ExitCode() != step.exit {
			return errors.Join(fmt.Errorf("%s should exit %d", step.args, step.exit), err)
		}
		fmt.Printf("(exit %d)\n", step.exit)
	}
	return lookUp(errand)
}

// lookUp asks as a program on the VM would, without the tool.
func lookUp(vm *standin.Machine) error {
	heading("On the new stand-in VM: getent ahosts " + failedName)
	output, err := vm.Run("getent ahosts " + failedName)
	if err != nil {
		output = "no such host\n"
	}
	fmt.Print(output)
	return err
}

// addErrand deploys a master, and then a VM that needs its name.
func addErrand(director *standin.Director) (*standin.Machine, error) {
	if err := director.Plant(sqlfixtures.Founding); err != nil {
		return nil, err
	}
	if _, err := addVM(director, "master", true); err != nil {
		return nil, err
	}
	// This VM's record is published before it boots, so it depends on sync-dns for its first blob.
	return addVM(director, "apply-addons", false)
}

func addVM(director *standin.Director, group string, hearsBroadcast bool) (*standin.Machine, error) {
	vm, err := director.DB.AddVM("k8s", group, 2*time.Minute)
	if err != nil {
		return nil, err
	}
	machine, err := director.StartVM(vm)
	if err != nil {
		return nil, err
	}
	err = machine.Write(standin.VMAliases, `{"`+failedName+`":["*.master.default.k8s.bosh"]}`)
	machine.RestartDNS()
	director.SetUnresponsive(vm.AgentID, !hearsBroadcast)
	defer director.SetUnresponsive(vm.AgentID, false)
	return machine, errors.Join(err, director.DB.AddRecord(vm), director.Publish(nil))
}

func showCrash(ctx context.Context, director *standin.Director) error {
	heading("A failed publish once left row 5418 empty. Now a VM is created, and sync-dns logs:")
	director.StartSyncDNS()
	for deadline := time.Now().Add(20 * time.Second); director.Crashes.Load() == 0; {
		if err := fault.Pause(ctx, 50*time.Millisecond); err != nil || time.Now().After(deadline) {
			return errors.Join(errors.New("sync-dns did not crash"), err)
		}
	}
	log, err := os.ReadFile(director.Path(standin.LogFile))
	for line := range strings.Lines(string(log)) {
		_, message, _ := strings.Cut(line, "Director: ")
		fmt.Print("    ", message)
	}
	return err
}

func heading(text string) { fmt.Printf("\n==> %s\n\n", text) }
