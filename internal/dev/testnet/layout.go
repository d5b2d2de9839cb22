//go:build linux

package testnet

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
)

// Files on a VM.
const (
	RecordsFile = "/var/vcap/instance/dns/records.json"
	AliasFile   = jobDir + "dns/aliases.json"
	LogFile     = "/var/vcap/sys/log/bosh-dns/bosh_dns.stdout.log"
	Monit       = "/var/vcap/bosh/bin/monit"

	jobDir           = "/var/vcap/jobs/bosh-dns/"
	boshDNSControl   = jobDir + "bin/bosh_dns_ctl"
	defaultRouteFile = jobDir + "config/default-route"
	healthFile       = "/var/vcap/instance/health.json"
	resolvConf       = "/etc/resolv.conf"
	resolvConfBase   = "/etc/resolvconf/resolv.conf.d/base"
	resolvedConf     = "/etc/systemd/resolved.conf.d/10-bosh.conf"
)

const (
	upstreamLines = "nameserver " + FirstUpstream + "\nnameserver " + SecondUpstream + "\n"
	searchLine    = "search " + SearchDomain + "\n"
	nsswitch      = "passwd: files\ngroup: files\nhosts: files dns\nservices: files\nprotocols: files\n"
)

// Settings are the properties of the bosh-dns job.
type Settings struct {
	// Recursors are added to those in resolv.conf.
	Recursors, ExcludedRecursors []string
	// Selection is "serial" or "smart".
	Selection                                    string
	MaxRetries                                   int
	Cache, DisableRecursors                      bool
	ConfigureSystemdResolved, OverrideNameserver bool
	// DefaultRoute leaves the link bosh-dns a default route, as v1.38.0 to v1.39.28 do.
	DefaultRoute bool
	// Timestamp is "rfc3339" or "deprecated".
	Timestamp string
	Aliases   map[string][]string
}

func stockSettings(stemcell Stemcell) Settings {
	return Settings{
		Recursors: []string{}, ExcludedRecursors: []string{}, Selection: "serial", Cache: true, Timestamp: "rfc3339",
		DisableRecursors: stemcell == Noble, ConfigureSystemdResolved: stemcell == Noble,
		OverrideNameserver: stemcell == Jammy,
		Aliases:            map[string][]string{AliasName: {"*.web.default." + Deployment + ".bosh"}},
	}
}

type process struct{ service, control, pidFile string }

func (vm *VM) processes() []process {
	processes := []process{
		{"bosh-dns-healthcheck", "bosh_dns_health_ctl", "bosh_dns_health.pid"},
		{"bosh-dns", "bosh_dns_ctl", "bosh-dns.pid"},
	}
	if vm.settings.OverrideNameserver {
		processes = append(processes, process{"bosh-dns-resolvconf", "bosh_dns_resolvconf_ctl", "bosh_dns_resolvconf.pid"})
	}
	return processes
}

func (vm *VM) layOut() error {
	files := map[string]string{
		"/etc/passwd": "root:x:0:0::/root:/bin/bash\nvcap:x:1000:1000::/home/vcap:/bin/bash\n" +
			"systemd-resolve:x:991:991::/:/usr/sbin/nologin\n",
		"/etc/group":                      "root:x:0:\nvcap:x:1000:\nsystemd-resolve:x:991:\n",
		"/etc/nsswitch.conf":              nsswitch,
		"/etc/hosts":                      vm.agentHosts(),
		"/etc/machine-id":                 strings.ReplaceAll(vm.ID, "-", "") + "\n",
		"/usr/local/bin/sudo":             "#!/bin/sh\n[ \"$1\" != -n ] || shift\nexec \"$@\"\n",
		"/var/vcap/instance/deployment":   Deployment,
		"/var/vcap/instance/name":         vm.Group,
		"/var/vcap/instance/id":           vm.ID,
		"/var/vcap/monit/monit.log":       "",
		"/var/vcap/monit/job/job.monitrc": "check process job\n  with pidfile /var/vcap/sys/run/job.pid\n",
		healthFile:                        `{"state":"running"}`,
		RecordsFile:                       vm.network.Records(1),
		Monit:                             script("monit"),
	}
	if vm.Stemcell == Jammy {
		files[resolvConf] = upstreamLines + searchLine
		files[resolvConfBase] = upstreamLines + searchLine
	} else {
		files["/etc/dbus.conf"] = busConfig
		files["/etc/systemd/resolved.conf"] = ubuntuResolved
		files[resolvedConf] = "[Resolve]\nDNS=" + FirstUpstream + " " + SecondUpstream + "\nDomains=" + SearchDomain + "\n"
	}
	maps.Copy(files, vm.jobFiles())
	err := errors.Join(
		vm.root.RemoveAll("var/vcap/jobs"), vm.root.RemoveAll("etc/resolvconf"),
		vm.root.RemoveAll("etc/systemd/resolved.conf.d"), vm.writeAll(files))
	for _, use := range []string{"api", "health"} {
		for _, side := range []string{"client", "server"} {
			err = errors.Join(err, vm.writeCertificate(use+"/"+side, leaf(use+".bosh-dns"), vm.network.ca))
		}
	}
	return err
}

func (vm *VM) jobFiles() map[string]string {
	s := vm.settings
	files := map[string]string{
		AliasFile: asJSON(s.Aliases),
		jobDir + "dns/handlers.json": `[{"domain":"` + HandlerDomain + `.","cache":{"enabled":false},` +
			`"source":{"type":"dns","recursors":["` + HandlerServer + `:53"]}}]`,
		jobDir + "config/config.json": fmt.Sprintf(serverConfig, s.DisableRecursors, s.ConfigureSystemdResolved,
			asJSON(s.Recursors), asJSON(s.ExcludedRecursors), s.MaxRetries, s.Selection, s.Cache, s.Timestamp),
		jobDir + "config/health_server_config.json": fmt.Sprintf(healthConfig, s.Timestamp),
	}
	if s.DefaultRoute {
		files[defaultRouteFile] = ""
	}
	for _, p := range vm.processes() {
		control := jobDir + "bin/" + p.control
		files[control] = script("ctl")
		files["/var/vcap/monit/job/"+p.service+".monitrc"] = fmt.Sprintf(
			"check process %s\n  with pidfile /var/vcap/sys/run/bosh-dns/%s\n  start program %q\n  stop program %q\n",
			p.service, p.pidFile, control+" start", control+" stop")
	}
	return files
}

// agentHosts is /etc/hosts as the agent writes it.
func (vm *VM) agentHosts() string {
	hosts := "127.0.0.1 localhost " + vm.AgentID + "\n::1 localhost ip6-localhost ip6-loopback " + vm.AgentID + "\n"
	for _, peer := range vm.network.VMs {
		hosts += peer.IP + " " + peer.InstanceName() + "\n"
	}
	return hosts
}

// Records returns records.json with that version. VMs start with version 1.
func (n *Network) Records(version int) string {
	var records, infos []string
	groups := map[string]int{}
	for number, vm := range n.VMs {
		if groups[vm.Group] == 0 {
			groups[vm.Group] = len(groups) + 1
		}
		records = append(records, fmt.Sprintf(`[%q,%q]`, vm.IP, vm.InstanceName()))
		infos = append(infos, fmt.Sprintf(`[%q,"%d",%q,["%d"],"z1","1","default","1",%q,%q,"bosh",%q,%d]`,
			vm.ID, number+1, vm.Group, groups[vm.Group], Deployment, vm.IP, vm.AgentID, vm.Index))
	}
	return fmt.Sprintf(`{"records":[%s],"version":%d,"record_keys":["id","num_id","instance_group","group_ids","az",`+
		`"az_id","network","network_id","deployment","ip","domain","agent_id","instance_index"],"record_infos":[%s],`+
		`"aliases":{}}`, strings.Join(records, ","), version, strings.Join(infos, ","))
}

func asJSON[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

const serverConfig = `{"address":"` + BoshDNSAddress + `","port":53,"log_level":"INFO","disable_recursors":%t,` +
	`"configure_systemd_resolved":%t,"recursors":%s,"excluded_recursors":%s,"records_file":"` + RecordsFile + `",` +
	`"addresses_files_glob":"/var/vcap/jobs/*/dns/addresses.json",` +
	`"alias_files_glob":"/var/vcap/jobs/*/dns/aliases.json","upcheck_domains":["` + upcheckName + `."],` +
	`"recursor_timeout":"2s","recursor_max_retries":%d,"request_timeout":"5s","recursor_selection":%q,` +
	`"jobs_dir":"/var/vcap/jobs","api":{"port":53080,"certificate_file":"config/certs/api/server.crt",` +
	`"private_key_file":"config/certs/api/server.key","ca_file":"config/certs/api/server_ca.crt"},` +
	`"health":{"enabled":true,"port":8853,"certificate_file":"config/certs/health/client.crt",` +
	`"private_key_file":"config/certs/health/client.key","ca_file":"config/certs/health/client_ca.crt",` +
	`"check_interval":"1s","max_tracked_queries":2000,"synchronous_check_timeout":"1s"},` +
	`"metrics":{"enabled":false},"cache":{"enabled":%t},"handlers_files_glob":"/var/vcap/jobs/*/dns/handlers.json",` +
	`"logging":{"format":{"timestamp":%q},"tags":[]}}`

const healthConfig = `{"ca_file":"config/certs/health/server_ca.crt","certificate_file":"config/certs/health/server.crt",` +
	`"private_key_file":"config/certs/health/server.key","health_executable_interval":"1s",` +
	`"health_executable_path":"bin/dns/healthy","health_file_name":"` + healthFile + `","jobs_dir":"/var/vcap/jobs",` +
	`"port":8853,"request_timeout":"5s","log_level":"INFO","log_format":%q}`

// ubuntuResolved has the defaults that Ubuntu builds in, and the stub for containers.
const ubuntuResolved = `[Resolve]
FallbackDNS=
LLMNR=no
MulticastDNS=no
DNSSEC=no
Cache=no-negative
DNSStubListenerExtra=` + ContainerStubAddress + "\n"

const busConfig = `<busconfig>
  <listen>unix:path=/run/dbus/system_bus_socket</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
  </policy>
</busconfig>
`
