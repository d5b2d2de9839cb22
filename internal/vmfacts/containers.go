package vmfacts

// Containers are the processes on a VM whose network or resolv.conf is not the VM's.
type Containers struct {
	// Found counts those with namespaces of their own. Without --containers, nothing else is known of them.
	Found int `json:"found"`
	// Asked has a few for each distinct resolver setting.
	Asked []Container `json:"asked,omitempty"`
	// NotAsked says why some or all were not, although --containers was given.
	NotAsked string `json:"not_asked,omitempty"`
}

// Container is one of them. Its names are of its own choosing, and so prove nothing.
type Container struct {
	Name       string `json:"name"` // its first process, and that one's pid
	OwnNetwork bool   `json:"own_network"`
	// Alike counts those with the same settings.
	Alike       int      `json:"alike"`
	Nameservers []string `json:"nameservers"`
	// NoSettings says why its resolv.conf could not be read, so that its programs fall back on 127.0.0.1.
	NoSettings string `json:"no_settings,omitempty"`
}
