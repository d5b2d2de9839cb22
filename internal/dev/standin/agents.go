package standin

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
)

type agent struct {
	unresponsive bool
	version      int64
	file         []byte
}

var errUnresponsive = errors.New("no response")

// SetUnresponsive makes an agent ignore every call, or answer again.
func (d *Director) SetUnresponsive(agentID string, unresponsive bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	state := d.agents[agentID]
	state.unresponsive = unresponsive
	d.agents[agentID] = state
}

// Records returns an agent's records.json, and the version in it.
func (d *Director) Records(agentID string) (text string, version int64) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return string(d.agents[agentID].file), d.agents[agentID].version
}

// syncAgent is the agent's sync_dns action. It answers "synced" to a version at or below its own, and discards it.
func (d *Director) syncAgent(agentID string, sent blob) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	machine := d.fleet.Load().Machine(agentID)
	state := machine.onDisk(d.agents[agentID])
	if state.unresponsive || d.jobsDown["nats"] != "" {
		return errUnresponsive
	}
	if state.file != nil && state.version >= sent.Version.Int64 {
		return nil
	}
	text, err := os.ReadFile(d.Path(d.ObjectPath(sent.BlobstoreID.String)))
	if err != nil || !passesDigest(text, sent.Digest.String) {
		return fmt.Errorf("getting %s from blobstore", sent.BlobstoreID.String)
	}
	var inside struct{ Version int64 }
	if err := json.Unmarshal(text, &inside); err != nil || inside.Version != sent.Version.Int64 {
		return errors.New("version from unpacked dns blob does not match version supplied by director")
	}
	d.agents[agentID] = agent{version: inside.Version, file: text}
	return machine.deliver(text)
}

// broadcast records the version that it sent, whatever the agent holds. Only the first heard agents can be heard.
func (d *Director) broadcast(agentIDs []string, heard int, sent blob, log func(level, message string)) {
	if len(agentIDs) == 0 {
		return
	}
	const prefix = "agent_broadcaster: sync_dns"
	log("INFO", fmt.Sprintf(`%s: sending to %d agents ["%s"]`, prefix, len(agentIDs), strings.Join(agentIDs, `", "`)))
	var silent []string
	failed := 0
	for i, id := range agentIDs {
		err := errUnresponsive
		if i < heard {
			err = d.syncAgent(id, sent)
		}
		switch {
		case errors.Is(err, errUnresponsive):
			silent = append(silent, id)
		case err != nil:
			failed++
			response := fmt.Sprintf(`{"exception"=>{"message"=>"%v"}}`, err)
			log("ERROR", fmt.Sprintf("%s[%s]: received unexpected response %s", prefix, id, response))
		default:
			d.noteFailure(d.acknowledge(id, sent.Version.Int64))
		}
	}
	if len(silent) > 0 {
		list := strings.Join(silent, ", ")
		log("WARN", fmt.Sprintf("%s: no response received for %d agent(s): [%s]", prefix, len(silent), list))
	}
	log("INFO", fmt.Sprintf("%s: attempted %d agents in 12ms (%d successful, %d failed, %d unresponsive)",
		prefix, len(agentIDs), len(agentIDs)-failed-len(silent), failed, len(silent)))
}

func (d *Director) acknowledge(agentID string, version int64) error {
	var id int64
	find := func() error {
		return d.DB.Get(&id, d.DB.Translate("SELECT id FROM agent_dns_versions WHERE agent_id = ?"), agentID)
	}
	err := find()
	if errors.Is(err, sql.ErrNoRows) {
		_, insertErr := d.DB.Run("INSERT INTO agent_dns_versions (agent_id, dns_version) VALUES (?, ?)", agentID,
			version)
		if insertErr == nil || find() != nil { // another broadcast may have inserted it first
			return insertErr
		}
	} else if err != nil {
		return err
	}
	_, err = d.DB.Run("UPDATE agent_dns_versions SET dns_version = ? WHERE id = ?", version, id)
	return err
}
