//go:build linux

package testnet

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

// Container is a process with a root, and so a resolv.conf, of its own.
type Container struct {
	// PID is as the VM numbers it, and Root is a folder on the VM.
	PID, Root string
	// IP is empty for a job, which shares the VM's network.
	IP string

	vm *VM
}

// Command returns a program to be run in the container.
func (c *Container) Command(program string, arguments ...string) *exec.Cmd {
	enter := []string{"--target", c.PID, "--net", "--mount", "--pid", "--root", "--wd", "--", program}
	return c.vm.Command("nsenter", append(enter, arguments...)...)
}

// Run runs lines of bash in the container, and returns all that they print.
func (c *Container) Run(lines string) (string, error) {
	return outputOf(c.Command("bash", "-ec", lines))
}

// nameserver is what the VM offers to containers.
func (vm *VM) nameserver() string {
	if vm.Stemcell == Noble {
		return ContainerStubAddress
	}
	return BoshDNSAddress
}

func (vm *VM) startContainers() error {
	if !vm.Containers {
		return nil
	}
	if err := vm.do("ip address add " + NodeCacheAddress + "/32 dev lo"); err != nil {
		return err
	}
	cacheErr := vm.startUnbound(NodeCacheAddress, fmt.Sprintf(nodeCacheZones, vm.nameserver()))
	var appErr, podErr, jobErr error
	vm.App, appErr = vm.startNetworked("app", 1, "nameserver "+vm.nameserver()+"\n")
	vm.Pod, podErr = vm.startNetworked("pod", 5, "nameserver "+NodeCacheAddress+
		"\nsearch default.svc.cluster.local svc.cluster.local cluster.local\noptions ndots:5\n")
	vm.Job, jobErr = vm.startContainer("job", "")
	return errors.Join(cacheErr, appErr, podErr, jobErr)
}

func (vm *VM) startContainer(name, unshareFlags string) (*Container, error) {
	c := &Container{Root: "/var/vcap/data/containers/" + name, vm: vm}
	if err := vm.Write("/usr/local/lib/container.sh", script("container")); err != nil {
		return nil, err
	}
	pid, err := vm.Run(fmt.Sprintf(`read -r pid < <(setsid unshare --mount --pid --fork %s \
		bash /usr/local/lib/container.sh %s %s </dev/null 2>/var/log/container.log) || { cat /var/log/container.log; exit 1; }
		echo "$pid"`, unshareFlags, c.Root, name))
	c.PID = strings.TrimSpace(pid)
	return c, err
}

// startNetworked takes the last byte of the VM's end of the link. The container has the next address.
func (vm *VM) startNetworked(name string, lastByte int, resolver string) (*Container, error) {
	c, err := vm.startContainer(name, "--net")
	if err != nil {
		return nil, err
	}
	gateway := fmt.Sprint("203.0.113.", lastByte)
	c.IP = fmt.Sprint("203.0.113.", lastByte+1)
	return c, errors.Join(
		vm.writeAll(map[string]string{
			c.Root + resolvConf: resolver, c.Root + "/etc/nsswitch.conf": nsswitch,
			c.Root + "/etc/hosts": "127.0.0.1 localhost\n",
		}),
		vm.do(fmt.Sprintf(`ip -batch - <<<"link add name %[1]s up type veth peer name eth0 netns %[2]s
				address add %[3]s/30 dev %[1]s"
			nsenter --target %[2]s --net ip -batch - <<<"link set lo up
				link set eth0 up
				address add %[4]s/30 dev eth0
				route add default via %[3]s"`, name, c.PID, gateway, c.IP)))
}
