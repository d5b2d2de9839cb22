package standin

import "net/http"

type instanceReply struct {
	ID        string   `json:"id" db:"uuid"`
	State     string   `json:"-"`
	IPs       []string `json:"ips"`
	ExpectsVM bool     `json:"expects_vm"`
}

// instances lists only the addresses that FailUpdate has reserved.
func (d *Director) instances(w http.ResponseWriter, r *http.Request) {
	instances := []instanceReply{}
	err := d.DB.Select(&instances, d.DB.Translate(`SELECT i.uuid, i.state FROM instances i
		JOIN deployments d ON d.id = i.deployment_id WHERE d.name = ?`), r.PathValue("name"))
	d.mutex.Lock()
	defer d.mutex.Unlock()
	for i := range instances {
		instance := &instances[i]
		instance.ExpectsVM = instance.State != "detached" && !d.errands[instance.ID]
		instance.IPs = []string{}
		if ip := d.addresses[instance.ID]; ip != "" {
			instance.IPs = []string{ip}
		}
	}
	reply(w, instances, err)
}
