package watch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/prometheus/exporter-toolkit/web"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// Port is where the metrics are served. ConfigFile may be empty.
type Port struct{ Address, ConfigFile string }

// Open fails at once for a port or a config that could not be served.
func (p Port) Open() (net.Listener, error) {
	if err := web.Validate(p.ConfigFile); err != nil {
		cause := strings.Join(strings.Fields(err.Error()), " ")
		return nil, fault.Wrap(err, fault.Failed, fmt.Sprintf("Cannot use the web config %s: %s.", p.ConfigFile, cause),
			"Correct the file. It has the same format as the web config of Prometheus's exporters.")
	}
	listener, err := net.Listen("tcp", p.Address)
	if err != nil {
		return nil, fault.Wrap(err, fault.Failed, fmt.Sprintf("Cannot listen on %s: %v.", p.Address, files.Cause(err)),
			"Give --listen a free port as HOST:PORT, such as 127.0.0.1:9854.")
	}
	return listener, nil
}

// Serve answers scrapes until ctx ends.
func (p Port) Serve(ctx context.Context, listener net.Listener, metrics func() []byte) error {
	gather := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		parser := expfmt.NewTextParser(model.LegacyValidation)
		families, err := parser.TextToMetricFamilies(bytes.NewReader(metrics()))
		return slices.Collect(maps.Values(families)), err
	})
	routes := http.NewServeMux()
	// Gatherers sorts and checks the series. The answer is too small to be worth compressing.
	routes.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{gather}, promhttp.HandlerOpts{DisableCompression: true}))
	// A port scan or a wrong client must not fill the log.
	quiet := slog.DiscardHandler
	server := &http.Server{
		Handler: routes, ErrorLog: slog.NewLogLogger(quiet, slog.LevelError),
		ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	err := web.Serve(listener, server, &web.FlagConfig{WebConfigFile: &p.ConfigFile}, slog.New(quiet))
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
