package sim

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// cloud is the deployed VMs and the blobstore, which no failover or restore takes back.
type cloud struct {
	agents        map[string]*agent
	objects       map[string]*object
	instancesMade int64
}

// agent is a VM.
type agent struct {
	instance        int64
	deleted, silent bool
	condition
	restarts
	// file is its records.json: nil if that is missing or damaged.
	file *zone
	// answered is the highest version to which it has really said "synced".
	answered int64
	// activeSince is when the director took it into use, or nil for one from before the story began.
	activeSince *time.Duration
}

// zone is the content of a blob.
type zone struct {
	version int64
	hosts   []host
}

type host struct {
	instance int64
	ip       string
}

// object is a file in the blobstore.
type object struct {
	*zone
	text             []byte
	missing, corrupt bool
}

// The director waits this long for agents.
const broadcastTimeout = 10 * time.Second

func uuidOf(instance int64) string { return "i" + strconv.FormatInt(instance, 10) }

func agentName(number int) string { return "agent-" + strconv.Itoa(number) }

func nameOf(instance int64) string { return deployment + "/" + group + "/" + uuidOf(instance) }

// names accepts nil.
func (z *zone) names(instance int64) bool {
	return z != nil && slices.ContainsFunc(z.hosts, func(h host) bool { return h.instance == instance })
}

func (z *zone) json() []byte {
	rows := make([]string, len(z.hosts))
	for i, h := range z.hosts {
		rows[i] = fmt.Sprintf(`[%q,%q,%q,%q,%q,%q]`, uuidOf(h.instance), group, network, deployment, domain, h.ip)
	}
	const keys = `["id","instance_group","network","deployment","domain","ip"]`
	return fmt.Appendf(nil, `{"version":%d,"record_keys":%s,"record_infos":[%s]}`,
		z.version, keys, strings.Join(rows, ","))
}

func (t *tables) hosts() (hosts []host) {
	for _, row := range t.records {
		if row.InstanceID != nil {
			hosts = append(hosts, host{*row.InstanceID, row.IP})
		}
	}
	return hosts
}

func (w *world) upload(content *zone, at time.Time) dnsblob.Object {
	id := "object-" + strconv.Itoa(len(w.objects)+1)
	text := content.json()
	w.objects[id] = &object{zone: content, text: text}
	return dnsblob.Object{BlobstoreID: id, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(text)), CreatedAt: at}
}

func (o *object) usable() bool { return !o.missing && !o.corrupt }

// lastObject returns the object of the last publish, or nil.
func (w *world) lastObject() *object {
	if _, row := w.primary.lastPublished(); row != nil {
		return w.objects[row.Object.BlobstoreID]
	}
	return nil
}

func (w *world) addInstance() int64 {
	w.instancesMade++
	w.primary.instances = append(w.primary.instances, instance{id: w.instancesMade})
	return w.instancesMade
}

// boot gives an instance a VM that is not active yet.
func (w *world) boot(id int64, at time.Time) {
	name := agentName(len(w.agents) + 1)
	w.agents[name] = &agent{instance: id}
	*w.primary.instance(id) = instance{id: id, hasVM: true, agent: name, bornAt: at}
}

func (w *world) deleteVM(id int64) {
	row := w.primary.instance(id)
	if vm := w.agents[row.agent]; vm != nil {
		vm.deleted = true
	}
	*row = instance{id: id}
}

// writeRecord replaces an instance's record in one transaction.
func (w *world) writeRecord(id int64) {
	t := &w.primary.tables
	agent := t.instance(id).agent
	t.deleteRecordsOf(id)
	t.insertRecord(dnsblob.RecordRow{
		ID: take(&t.nextRecord), IP: "127.10.0." + strings.TrimPrefix(agent, "agent-"),
		InstanceID: &id, AgentID: &agent,
		InstanceGroup: new(group), Network: new(network), Deployment: new(deployment), Domain: new(domain),
	})
}

// offer is the agent's sync_dns action. A version at or below its own is "synced" without a download.
func (vm *agent) offer(version int64, blob *object) (synced bool) {
	if vm.file == nil || vm.file.version < version {
		if !blob.usable() || vm.diskFull {
			return false
		}
		vm.file = blob.zone
	}
	vm.answered = max(vm.answered, version)
	return true
}

// broadcast sends a row to agents, records each answer as it comes, and waits out the timeout for any that is silent.
// heard is told of each answer. No call leaves a sender while isCutOff.
func (w *world) broadcast(a *actor, row dnsblob.Blob, agents []string, isCutOff bool, heard func(synced bool)) {
	deadline := w.now() + broadcastTimeout
	slowest := pick(w, 20*time.Millisecond, 300*time.Millisecond, 9*time.Second) / time.Duration(max(1, len(agents)))
	unanswered := false
	shuffle(w, agents)
	for _, name := range agents {
		a.sleepBetween(0, slowest)
		vm := w.agents[name]
		if vm.deleted || vm.silent || isCutOff {
			unanswered = true
			continue
		}
		synced := vm.offer(*row.Version, w.objects[row.Object.BlobstoreID])
		if synced {
			w.primary.acknowledge(name, *row.Version)
			w.logf("%s acknowledges version %d", name, *row.Version)
		}
		heard(synced)
	}
	if unanswered {
		a.sleep(deadline - w.now())
	}
}
