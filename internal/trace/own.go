package trace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/records"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/session"
)

const (
	ownRecords = "instance/dns/records.json"
	ownConfig  = "jobs/bosh-dns/config/config.json"
)

// ownVM is the deployed VM that the command runs on. The keys are those of bosh-dns's config.json.
type ownVM struct {
	Here        bool     `json:"-"`
	Nameservers []string `json:"-"` // from resolv.conf, without bosh-dns

	Address      string   `json:"address"`
	Recursors    []string `json:"recursors"`
	Excluded     []string `json:"excluded_recursors"`
	NoRecursors  bool     `json:"disable_recursors"`
	Resolved     bool     `json:"configure_systemd_resolved"`
	Upchecks     []string `json:"upcheck_domains"`
	AliasesGlob  string   `json:"alias_files_glob"`
	HandlersGlob string   `json:"handlers_files_glob"`
}

func isDeployedVM(where session.Options) bool {
	sign := "instance"
	if where.NamesDatabase() {
		sign = ownRecords // a jumpbox can be a BOSH VM that was never meant to have records
	}
	_, err := os.Stat(where.VcapRoot().Path(sign))
	return err == nil && !where.VcapRoot().IsDirector()
}

// readOwnVM adds the VM's aliases and handlers, and its records unless the operator gave others.
func (s *sources) readOwnVM(root director.Root) (err error) {
	s.own, err = readOwnConfig(root)
	if err != nil {
		return err
	}
	aliases, err := records.LoadAliases(glob(root, s.own.AliasesGlob))
	if err != nil {
		return adviseOnOwnAliases(err)
	}
	s.jobs.AliasFiles = append(s.jobs.AliasFiles, aliases...)
	s.jobs.Upchecks = s.own.Upchecks
	s.jobs.Handlers, err = records.LoadHandlers(glob(root, s.own.HandlersGlob))
	if err != nil || len(s.held) > 0 {
		return err
	}
	own, err := readOwnRecords(root.Path(ownRecords))
	s.held = []dnsblob.Held{own}
	return err
}

// adviseOnOwnAliases replaces the advice on a malformed file, which is meant for one that the operator passed.
func adviseOnOwnAliases(err error) error {
	_, badSyntax := errors.AsType[*json.SyntaxError](err)
	_, badShape := errors.AsType[*json.UnmarshalTypeError](err)
	if !badSyntax && !badShape && !errors.Is(err, boshdns.ErrUnnamedAlias) {
		return err
	}
	return fault.Wrap(err, fault.Failed, err.Error(),
		"bosh-dns cannot start with it, so do not restart bosh-dns. Correct the job's properties, and deploy.")
}

func readOwnConfig(root director.Root) (ownVM, error) {
	own := ownVM{
		Here:         true,
		AliasesGlob:  "/var/vcap/jobs/*/dns/aliases.json",
		HandlersGlob: "/var/vcap/jobs/*/dns/handlers.json",
	}
	path := root.Path(ownConfig)
	text, err := files.Config.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return own, nil
	}
	if err != nil {
		return own, err
	}
	if err := json.Unmarshal(text, &own); err != nil {
		return own, fault.Wrap(err, fault.Failed,
			fmt.Sprintf("%s is not a usable config: %s.", path, files.JSONProblem(text, err)),
			"bosh-dns cannot start with it. Run `bosh recreate` for this instance.")
	}
	machine := strings.TrimSuffix(string(root), string(director.DefaultRoot))
	if system, err := dns.ClientConfigFromFile(machine + "/etc/resolv.conf"); err == nil {
		own.Nameservers = slices.DeleteFunc(system.Servers, func(server string) bool { return server == own.Address })
	}
	if len(own.Recursors) == 0 {
		isLoopback := func(server string) bool { return server == "127.0.0.1" }
		own.Recursors = slices.DeleteFunc(slices.Clone(own.Nameservers), isLoopback)
	}
	own.Recursors = slices.DeleteFunc(own.Recursors, func(recursor string) bool {
		isSame := func(other string) bool { return withPort(other) == withPort(recursor) }
		return slices.ContainsFunc(own.Excluded, isSame)
	})
	return own, nil
}

func glob(root director.Root, pattern string) []string {
	if rest, found := strings.CutPrefix(pattern, string(director.DefaultRoot)+"/"); found {
		pattern = root.Path(rest)
	}
	paths, _ := filepath.Glob(pattern) // bosh-dns would not start with a malformed pattern
	return paths
}

// readOwnRecords takes an absent or damaged file for the fault itself. Any other error is a failure to look.
func readOwnRecords(path string) (dnsblob.Held, error) {
	held := dnsblob.Held{Holders: []string{"this VM"}}
	text, err := files.Records.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		held.State = dnsblob.ContentMissing
		return held, nil
	}
	if err != nil {
		return held, err
	}
	zone, problem := records.Parse(text)
	if problem == nil {
		return dnsblob.Held{Holders: []string{path}, Version: zone.Version, Zone: zone}, nil
	}
	held.State = dnsblob.ContentCorrupt
	held.Detail = problem.Error()
	return held, nil
}
