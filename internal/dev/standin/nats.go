package standin

// LoseNATS is NATSOutage with the one line that sync-dns logs as its client gives up. Its passes go on.
func (d *Director) LoseNATS() {
	d.NATSOutage()
	d.log("ERROR", "NATS client error: Could not connect to server on nats://127.0.0.1:4222")
}
