package standindns

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// ServeHealth is the health server. It repeats what the agent has written.
func ServeHealth(configFile string) error {
	c, err := readJSON[struct {
		endpoint
		HealthFile string `json:"health_file_name"`
	}](configFile)
	if err != nil {
		return err
	}
	return c.serve("", func(w http.ResponseWriter, r *http.Request) {
		health, _ := readJSON[struct{ State string }](c.HealthFile)
		fmt.Fprintf(w, `{"state":%q}`, health.State)
	})
}

func (e endpoint) serve(address string, handle http.HandlerFunc) error {
	config, err := e.mutualTLS()
	if err != nil {
		return err
	}
	server := http.Server{
		Addr: fmt.Sprint(address, ":", e.Port), Handler: handle, TLSConfig: config, ReadHeaderTimeout: time.Minute,
	}
	return server.ListenAndServeTLS("", "")
}

// watcher knows the health of the peers that have been asked for.
type watcher struct {
	config config
	client *http.Client
	states sync.Map // by address
}

const unchecked = "unchecked"

func (w *watcher) state(ip string) string {
	if state, tracked := w.states.Load(ip); tracked {
		return state.(string)
	}
	return unchecked
}

func (w *watcher) track(ip string) {
	if _, tracked := w.states.LoadOrStore(ip, unchecked); tracked {
		return
	}
	go func() {
		for ; ; time.Sleep(time.Second) {
			before, now := w.state(ip), w.ask(ip)
			w.states.Store(ip, now)
			if before == unchecked {
				w.config.log("healthWatcher", "INFO", fmt.Sprintf("Initial state for IP <%s> is %s", ip, now))
			} else if before != now {
				w.config.log("healthWatcher", "INFO", fmt.Sprintf("State for IP <%s> changed from %s to %s", ip, before, now))
			}
		}
	}()
}

func (w *watcher) ask(ip string) string {
	response, err := w.client.Get(fmt.Sprintf("https://%s:%d/health", ip, w.config.Health.Port))
	if err != nil {
		w.config.log("HealthChecker", "WARN", fmt.Sprintf("network error connecting to %s: Performing GET request: %v", ip, err))
		return "unknown"
	}
	defer response.Body.Close()
	health := struct{ State string }{"unknown"}
	_ = json.NewDecoder(response.Body).Decode(&health)
	return health.State
}

// choose applies the health filter of a query such as q-s3.
func (w *watcher) choose(found []instance, label string, track bool) []instance {
	strategy := append(filter(label, "s"), "0")[0]
	in := func(states ...string) []instance {
		return slices.DeleteFunc(slices.Clone(found), func(i instance) bool { return !slices.Contains(states, w.state(i.IP)) })
	}
	var chosen []instance
	switch strategy {
	case "1":
		chosen = in("failing")
	case "3":
		chosen = in("running")
	case "4":
		chosen = found
	default:
		if chosen = in("running", unchecked); len(chosen) == 0 {
			chosen = found
		}
	}
	if track && (strategy != "0" || len(found) > 1) {
		for _, i := range found {
			w.track(i.IP)
		}
	}
	return chosen
}
