//go:build linux

package testnet

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// VM is a deployed VM. Faults are planted and healed while nothing else runs on it.
type VM struct {
	*host
	Spec
	ID, AgentID, IP string
	Index           int
	// App, Pod and Job are there if the spec asks for containers.
	App, Pod, Job *Container
	// Sent counts the bytes that the SSH server has written.
	Sent atomic.Int64

	network  *Network
	settings Settings
	// sockets are those that the test process holds in the VM's network.
	sockets []io.Closer
	// users has the public key of each temporary user.
	users sync.Map
}

// Instance is the VM's name, as DEPLOYMENT/GROUP/ID.
func (vm *VM) Instance() string { return Deployment + "/" + vm.Group + "/" + vm.ID }

// InstanceName is the name that resolves to this VM alone. It is in /etc/hosts too.
func (vm *VM) InstanceName() string {
	return vm.ID + "." + vm.Group + ".default." + Deployment + ".bosh"
}

// Heal undoes every fault on the VM, by making it anew. Its peers may log that it was away.
func (vm *VM) Heal() (err error) {
	vm.powerOff()
	mounts, err := boshDNSMounts()
	if err != nil {
		return err
	}
	if vm.host, err = newHost(vm.AgentID, append(mounts, vm.network.unpacked, unpackedAt)...); err != nil {
		return err
	}
	vm.settings = stockSettings(vm.Stemcell)
	steps := []func() error{
		func() error { return vm.network.plugIn(vm.host, vm.IP) },
		vm.layOut, vm.startResolved, vm.startJobs, vm.startMonit, vm.startContainers, vm.startSSH,
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return fmt.Errorf("starting %s: %w", vm.Instance(), err)
		}
	}
	return nil
}

func (vm *VM) powerOff() {
	if vm.host == nil {
		return
	}
	for _, socket := range vm.sockets {
		_ = socket.Close()
	}
	vm.sockets = nil
	vm.users.Clear()
	// The kernel frees a network late, and until then it would answer for the address.
	_ = vm.do("ip link set eth0 down")
	vm.close()
	vm.host = nil
}

func (vm *VM) startResolved() error {
	if vm.Stemcell == Jammy {
		return vm.do("rm -f /usr/bin/resolvectl")
	}
	return vm.do(script("resolved"))
}

func (vm *VM) startJobs() error {
	err := vm.do(`mkdir -p /var/vcap/{sys/{log,run}/bosh-dns,monit/unmonitored,bosh_ssh}
		echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
		setsid sleep infinity </dev/null >/dev/null 2>&1 &
		echo $! >/var/vcap/sys/run/job.pid
		` + vm.control("start"))
	if err != nil {
		return err
	}
	return vm.awaitBoshDNS()
}

func (vm *VM) startMonit() error {
	if !vm.RealMonit {
		return nil
	}
	const rules = "/var/vcap/bosh/etc/monitrc"
	err := vm.writeAll(map[string]string{
		Monit: "#!/bin/sh\nexec /usr/bin/monit -c " + rules + " \"$@\"\n",
		rules: "set daemon 1\nset log /var/vcap/monit/monit.log\nset statefile /run/monit.state\nset idfile /run/monit.id\n" +
			"set httpd port 2822 use address 127.0.0.1 allow vcap:testnet\ninclude /var/vcap/monit/job/*.monitrc\n",
	})
	if err := errors.Join(err, vm.do("chmod 600 "+rules+"; "+Monit+" </dev/null >/dev/null 2>&1")); err != nil {
		return err
	}
	return await(func() error { return vm.do("summary=$(" + Monit + " -B summary); [[ $summary != *Initializing* ]]") })
}

// control returns lines that start or stop all of bosh-dns's processes.
func (vm *VM) control(action string) (lines string) {
	for _, process := range vm.processes() {
		lines += jobDir + "bin/" + process.control + " " + action + "\n"
	}
	return lines
}

// awaitBoshDNS waits for the DNS server, the API (53080) and the health server (8853).
func (vm *VM) awaitBoshDNS() error {
	err := await(func() error {
		log, _ := vm.Read(LogFile)
		if !strings.Contains(log[max(0, strings.LastIndex(log, "bosh-dns starting")):], "bosh-dns ready") {
			return errors.New("bosh-dns is not ready")
		}
		sockets, err := vm.Run("ss -Hltn")
		if !strings.Contains(sockets, ":53080 ") || !strings.Contains(sockets, ":8853 ") {
			return errors.Join(err, errors.New("the API or the health server does not listen"))
		}
		return nil
	})
	if err != nil {
		logs, _ := vm.Run("tail /var/vcap/sys/log/bosh-dns/*")
		return fmt.Errorf("%w:\n%s", err, logs)
	}
	return vm.awaitDNS(BoshDNSAddress, upcheckName)
}

// Configure changes bosh-dns's settings and restarts its processes, as a deploy would.
func (vm *VM) Configure(change func(*Settings)) error {
	const order = `echo "[$(date -u '+UTC %b %e %T')] info     : stop service 'bosh-dns' on user request" >>/var/vcap/monit/monit.log` + "\n"
	if err := vm.do(order + vm.control("stop") + "rm -f /var/vcap/monit/job/bosh-dns* " + defaultRouteFile); err != nil {
		return err
	}
	change(&vm.settings)
	if err := vm.writeAll(vm.jobFiles()); err != nil {
		return err
	}
	if err := vm.do(vm.control("start")); err != nil {
		return err
	}
	return vm.awaitBoshDNS()
}

// Restart restarts bosh-dns alone, and waits until it answers.
func (vm *VM) Restart() error {
	if err := vm.do(boshDNSControl + " stop; " + boshDNSControl + " start"); err != nil {
		return err
	}
	return vm.awaitBoshDNS()
}

// Users lists the temporary users that the director has made and not removed.
func (vm *VM) Users() (users []string) {
	for user := range vm.users.Range {
		users = append(users, user.(string))
	}
	slices.Sort(users)
	return users
}
