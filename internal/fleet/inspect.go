package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

// bosh-dns looks at its records file once a second.
const reloadTime = 1500 * time.Millisecond

// inspector looks at one VM after another, and shares between them what they have in common.
type inspector struct {
	Questions
	// mayAct is set under Options.Stay.
	mayAct       bool
	recordsCache recordsCache
	keyring      keyring
	addresses    addressLists
}

// inspection is one VM's facts, and what goes into them once all VMs have been seen.
type inspection struct {
	vmfacts.VM
	asked          Questions
	mayBeActedOn   bool
	file           *recordsFile
	certificates   []heldCertificate
	temporaryUsers []temporaryUser
	// instanceID is what the agent has written on the VM, or empty.
	instanceID string

	config config
	// changedFiles are the alias files that are newer than the bosh-dns process.
	changedFiles  []string
	handlerURLs   map[string]string
	containers    []container
	links         links
	ownNameFailed bool
}

// inspect looks twice if bosh-dns disagrees with its file. It does for a moment after every delivery, and the first
// time that it is asked for healthy instances.
func (i *inspector) inspect(ctx context.Context, sh *shell) (*inspection, error) {
	seen, err := i.inspectOnce(sh)
	if err != nil || !seen.mayBeReloading() {
		return seen, err
	}
	if err := fault.Pause(ctx, reloadTime); err != nil {
		return nil, err
	}
	return i.inspectOnce(sh)
}

func (s *inspection) mayBeReloading() bool {
	job := s.BoshDNS
	return job != nil && job.Answers() && s.file.zone != nil && (job.Stale || s.ownNameFailed)
}

// inspectOnce returns the instance's id even with an error in its files, which may be a sibling's.
func (i *inspector) inspectOnce(sh *shell) (*inspection, error) {
	seen := &inspection{
		asked:        i.Questions,
		mayBeActedOn: i.mayAct,
		config:       config{RecordsFile: usualRecordsFile, AliasGlob: usualAliasGlob},
		handlerURLs:  map[string]string{},
	}
	if err := i.readSettings(sh, seen); err != nil {
		return seen, err
	}
	if err := i.readContents(sh, seen); err != nil {
		return seen, err
	}
	seen.System.NoUpstream = seen.hasNoUpstream()
	return seen, i.ask(sh, seen)
}

func (i *inspector) readSettings(sh *shell, seen *inspection) error {
	frames, err := sh.run(call("settings"))
	if err != nil {
		return err
	}
	seen.Clock = parseClock(frames.one("clock", "").body)
	if seen.Clock.IsZero() {
		return errors.New("its output was not understood")
	}
	seen.instanceID = tidy(frames.one("id", "/var/vcap/instance/id").body)
	seen.temporaryUsers = parseTemporaryUsers(frames.one("users", ""), seen.Clock)
	seen.AgentHealth = parseAgentHealth(frames)
	seen.NoJobs = frames.has("no-jobs")
	seen.readResolver(frames)
	if !frames.has("job") {
		return nil
	}
	seen.config, err = parseConfig(frames.all("config"))
	if err != nil {
		return &vmfacts.Unseen{Cause: vmfacts.BadConfig, Detail: err.Error()}
	}
	seen.certificates = i.keyring.add(frames.all("certificate"))
	seen.BoshDNS = &vmfacts.BoshDNS{
		Address:     seen.config.Address.String(),
		Health:      seen.config.Health.Enabled,
		Resolved:    seen.config.Resolved,
		NoRecursors: seen.config.DisableRecursors,
		Recursors:   seen.config.recursors(seen.System.Nameservers),
		BPM:         frames.has("bpm"),
	}
	expected := frames.all("certificate")
	if seen.config.API.Port != 0 { // releases from before the API do not have all of these files
		expected = append(expected, frames.all("no-certificate")...)
	}
	for _, f := range expected {
		file := tidy(f.label)
		if !slices.ContainsFunc(seen.certificates, func(held heldCertificate) bool { return held.name == file }) {
			seen.BoshDNS.EmptyCertificates = append(seen.BoshDNS.EmptyCertificates, file)
		}
	}
	return nil
}

func (i *inspector) readContents(sh *shell, seen *inspection) error {
	c := seen.config
	var frames reply
	q := seen.questionsFor(factsBeforeQueries)
	q.add(call("contents", c.RecordsFile, c.AliasGlob, c.HandlerGlob, c.AddressesGlob), func(all reply) { frames = all })
	err := q.put(sh)
	if err != nil {
		return err
	}
	seen.file, err = i.recordsCache.get(sh, c.RecordsFile, frames.one("digest", ""))
	if err != nil {
		return err
	}
	seen.Records = seen.file.facts
	for _, f := range frames {
		if len(f.body) > mostFileBytes {
			return fmt.Errorf("%s is over %d MiB", f.label, mostFileBytes>>20)
		}
	}
	var aliases []vmfacts.AliasFile
	for _, f := range frames.all("aliases") {
		// The same file is on many VMs, and is kept once.
		text := unique.Make(strings.ToValidUTF8(f.body, "\uFFFD")).Value()
		aliases = append(aliases, vmfacts.AliasFile{Path: tidy(f.label), Text: text})
	}
	if seen.BoshDNS == nil {
		seen.UnusedAliases = aliases
		return nil
	}
	seen.BoshDNS.AliasFiles = aliases
	seen.readJobFiles(frames)
	return nil
}

func (s *inspection) readJobFiles(frames reply) {
	job := s.BoshDNS
	s.RecordsMode = unreadableMode(frames.one("mode", "").body)
	for _, f := range frames.all("changed") {
		s.changedFiles = append(s.changedFiles, tidy(f.label))
	}
	for _, f := range frames.all("handlers") {
		handlers, err := parseHandlers([]byte(f.body), s.handlerURLs)
		if err != nil {
			job.BadHandlers = append(job.BadHandlers, vmfacts.BadFile{Path: tidy(f.label), Problem: tidy(err.Error())})
		}
		job.Handlers = append(job.Handlers, handlers...)
	}
	for _, f := range frames.all("addresses") {
		if err := checkAddresses([]byte(f.body)); err != nil {
			job.BadAddresses = append(job.BadAddresses, vmfacts.BadFile{Path: tidy(f.label), Problem: tidy(err.Error())})
		}
	}
}
