package standin

import (
	"errors"
	"os"
	"path/filepath"
)

// monitListsNothing is monit between a job's removal and the end of the new one's pre-start.
const monitListsNothing = "nothing"

// DeployStage is a state that a real deploy leaves a VM in for a while.
type DeployStage struct {
	Name  string
	Enter func() error
}

// RemoveJobs makes the machine one that a deploy has made and not yet given its jobs.
func (m *Machine) RemoveJobs() error {
	m.setProcesses(false, monitListsNothing)
	return errors.Join(os.RemoveAll(m.Path("jobs")), m.Write(VMResolvConf, "nameserver 127.10.255.1\n"))
}

// DeployStages are those of an update that recreates the machine, in order. After the last it is healthy again.
func (m *Machine) DeployStages() []DeployStage {
	aliases := map[string]string{}
	paths, _ := filepath.Glob(m.Path("jobs/*/dns/aliases.json"))
	for _, path := range paths {
		relative, _ := filepath.Rel(m.Root, path)
		aliases[relative] = m.Read(relative)
	}
	processes := func(running bool, status string) func() error {
		return func() error {
			m.setProcesses(running, status)
			return nil
		}
	}
	return []DeployStage{
		{"draining", processes(true, "not monitored")},
		{"stopped", processes(false, "not monitored")},
		{"made, with no job", m.RemoveJobs},
		{"jobs unpacked", func() error {
			err := m.installJobs()
			for path, text := range aliases {
				err = errors.Join(err, m.Write(path, text))
			}
			return err
		}},
		{"bosh-dns started by pre-start", func() error {
			m.RestartDNS()
			return processes(true, monitListsNothing)()
		}},
		{"monit starting", processes(true, "not monitored - start pending")},
		{"running", func() error {
			m.setProcesses(true, "")
			return m.Write(VMResolvConf, "nameserver "+m.IP+"\n")
		}},
	}
}

func (m *Machine) setProcesses(running bool, status string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.resolver.running = running
	m.resolver.monitSays = status
}
