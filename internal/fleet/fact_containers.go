package fleet

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const (
	// Containers with the same settings can still differ in what their network lets through.
	mostAlike      = 3
	mostContainers = 12
)

// container is one process that resolves names otherwise than the VM.
type container struct {
	vmfacts.Container
	pid, network, search string
}

// noSettings words what look_containers.sh gives in place of a container's settings.
var noSettings = map[string]string{
	"absent":     "its /etc/resolv.conf is missing, or is a link that leads nowhere",
	"not-a-file": "its /etc/resolv.conf is not a regular file",
}

// askForContainers only counts them, unless the operator wants them asked.
func askForContainers(s *inspection, q *questions) {
	read := "0"
	if s.asked.Containers {
		read = "1"
	}
	q.add(call("containers", read), func(frames reply) {
		output, exit := frames.one("containers", "").result()
		found, unread := parseContainers(output)
		s.Containers.Found = len(found) + unread
		if !s.asked.Containers {
			return
		}
		var left int
		s.containers, left = s.chooseContainers(found)
		for _, c := range s.containers {
			s.Containers.Asked = append(s.Containers.Asked, c.Container)
		}
		switch {
		case exit == notInstalled:
			s.Containers.NotAsked = "perl is not installed"
		case exit != 0, strings.HasSuffix(output, "more\n"):
			s.Containers.NotAsked = "not all of them could be listed"
		case unread > 0:
			s.Containers.NotAsked = "the resolv.conf of " + words.Count(unread, "container") + " could not be read"
		case left > 0:
			s.Containers.NotAsked = fmt.Sprintf("only the first %d resolver settings are tried", mostContainers)
		}
	})
}

func parseContainers(output string) (found []container, unread int) {
	for line := range strings.Lines(output) {
		fields := strings.Fields(line)
		if len(fields) < 4 || fields[0] != "container" || strings.Trim(fields[1], "0123456789") != "" {
			continue
		}
		if slices.Contains(fields[4:], "unread") {
			unread++
			continue
		}
		c := container{pid: fields[1], network: fields[2]}
		c.Name = tidy(fields[3] + " (pid " + c.pid + ")")
		c.OwnNetwork = c.network != "vm"
		for _, setting := range fields[4:] {
			c.take(setting)
		}
		found = append(found, c)
	}
	return found, unread
}

func (c *container) take(setting string) {
	key, value, _ := strings.Cut(setting, "=")
	switch address, err := netip.ParseAddr(value); {
	case key == "nameserver" && err == nil:
		c.Nameservers = append(c.Nameservers, address.String())
	case key == "search" && IsName(value):
		c.search = value
	case noSettings[key] != "":
		c.NoSettings = noSettings[key]
	}
}

// chooseContainers takes one of each distinct setting, and then more of each. left counts the settings without any.
func (s *inspection) chooseContainers(found []container) (chosen []container, left int) {
	var groups [][]container
	for _, c := range found {
		isLike := func(group []container) bool { return group[0].isLike(c) }
		switch at := slices.IndexFunc(groups, isLike); {
		case s.speaksFor(c, found):
		case at < 0:
			groups = append(groups, []container{c})
		default:
			groups[at] = append(groups[at], c)
		}
	}
	for round := range mostAlike {
		for _, group := range groups {
			if round < len(group) && len(chosen) < mostContainers && (round == 0 || group[0].OwnNetwork) {
				group[round].Alike = len(group)
				chosen = append(chosen, group[round])
			}
		}
	}
	return chosen, max(0, len(groups)-mostContainers)
}

func (c container) isLike(other container) bool {
	return c.OwnNetwork == other.OwnNetwork && c.NoSettings == other.NoSettings && slices.Equal(c.Nameservers, other.Nameservers)
}

// speaksFor reports whether asking the VM, or a neighbour, already answers for the container. A pod's placeholder
// process needs no resolv.conf.
func (s *inspection) speaksFor(c container, all []container) bool {
	if !c.OwnNetwork {
		return c.NoSettings == "" && slices.Equal(c.Nameservers, s.System.Nameservers)
	}
	return c.NoSettings != "" && slices.ContainsFunc(all, func(other container) bool {
		return other.network == c.network && other.NoSettings == ""
	})
}

// inContainers returns a hop for each nameserver of each container that is asked, with the name that it would ask.
func (r *routes) inContainers(name string, isOwn bool) (stops []containerStop) {
	for _, c := range r.vm.containers {
		target := absolute(name)
		if !isOwn && !strings.Contains(name, ".") && c.search != "" {
			target = absolute(name + "." + c.search)
		}
		servers := c.Nameservers
		if len(servers) == 0 {
			servers = []string{"127.0.0.1"} // as the C library does
		}
		for _, server := range servers {
			stops = append(stops, containerStop{r.containerHop(c, net.JoinHostPort(server, "53")), target})
		}
	}
	return stops
}

type containerStop struct {
	hop    *hop
	target string
}

func (r *routes) containerHop(c container, address string) *hop {
	for _, known := range r.hops {
		if known.container.pid == c.pid && known.address == address {
			return known
		}
	}
	added := &hop{kind: vmfacts.HopContainer, address: address, container: c}
	r.hops = append(r.hops, added)
	return added
}
