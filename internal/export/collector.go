package export

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/log"
	sdk "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/resource"
)

const (
	logsPath       = "/v1/logs"
	requestTimeout = 10 * time.Second
)

// A Collector is an OTLP/HTTP receiver, and who we are to it.
type Collector struct {
	Endpoint  *url.URL                    // with or without "/v1/logs"
	Headers   func() (http.Header, error) // called once
	Transport http.RoundTripper

	Version, Host, User string
}

// String leaves out the query, which may hold a key.
func (c Collector) String() string {
	return c.Endpoint.Scheme + "://" + c.Endpoint.Host + c.Endpoint.EscapedPath()
}

// A client is the SDK, made to send one batch at a time and to say what became of it.
// The SDK's own batching and retries hold events in memory, and drop them in an outage.
type client struct {
	endpoint string
	logger   log.Logger
	emitted  *gatherer
	exporter *otlploghttp.Exporter
	wire     *wire
}

func (c Collector) open() (*client, error) {
	headers, err := c.Headers()
	if err != nil {
		return nil, err
	}
	forgetAmbientSettings()
	logs := strings.TrimSuffix(strings.TrimRight(c.String(), "/"), logsPath) + logsPath
	w := &wire{next: c.Transport, headers: headers, query: c.Endpoint.RawQuery}
	exporter, err := otlploghttp.New(context.Background(),
		otlploghttp.WithEndpointURL(logs),
		otlploghttp.WithCompression(otlploghttp.GzipCompression),
		otlploghttp.WithRetry(otlploghttp.RetryConfig{Enabled: false}),
		otlploghttp.WithHTTPClient(&http.Client{
			Transport: w,
			// A redirect would take the headers elsewhere, or turn the POST into a GET that seems to succeed.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}),
	)
	if err != nil {
		return nil, fmt.Errorf("prepare to send to %s: %w", c, err)
	}
	emitted := new(gatherer)
	provider := sdk.NewLoggerProvider(sdk.WithProcessor(sdk.NewSimpleProcessor(emitted)), sdk.WithResource(resource.NewSchemaless(
		attribute.String("service.name", "drawbar"), attribute.String("service.version", c.Version),
		attribute.String("host.name", strings.ToValidUTF8(c.Host, "?")), attribute.String("user.name", strings.ToValidUTF8(c.User, "?")),
	)))
	return &client{endpoint: c.String(), logger: provider.Logger("drawbar"), emitted: emitted, exporter: exporter, wire: w}, nil
}

// forgetAmbientSettings is the only way to keep the SDK from OTEL_* variables that are meant for other
// programs: it merges OTEL_RESOURCE_ATTRIBUTES whatever the options. Commands get an earlier copy of the environment.
func forgetAmbientSettings() {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(strings.ToUpper(name), "OTEL_") {
			_ = os.Unsetenv(name) // fails only for a name that cannot have been set
		}
	}
}

// send makes one request. Without an error, the collector has taken all but the rejected records.
func (c *client) send(ctx context.Context, records []log.Record) (rejected int64, why string, err error) {
	c.emitted.records, c.wire.reply = nil, nil
	for _, record := range records {
		record.SetSeverityText(record.Severity().String())
		c.logger.Emit(context.Background(), record)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, fmt.Errorf("no answer within %s", requestTimeout))
	defer cancel()
	// The SDK's error does not tell a refusal from an outage, so the reply itself is read.
	switch err = c.exporter.Export(ctx, c.emitted.records); {
	case c.wire.reply != nil:
		rejected, why, err = c.wire.outcome()
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	default:
		err = withoutURL(err)
	}
	if err != nil {
		return 0, "", fmt.Errorf("send to %s: %w", c.endpoint, err)
	}
	return min(rejected, int64(len(records))), why, nil
}

// A gatherer is where the SDK puts the records of the next request.
type gatherer struct{ records []sdk.Record }

func (g *gatherer) Export(_ context.Context, records []sdk.Record) error {
	for _, record := range records {
		g.records = append(g.records, record.Clone())
	}
	return nil
}

func (*gatherer) ForceFlush(context.Context) error { return nil }
func (*gatherer) Shutdown(context.Context) error   { return nil }
