// Package otlp sends the command's spans to a collector, as OpenTelemetry's standard
// environment variables say. It is the one package that imports the SDK and its exporter.
package otlp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// Start returns a provider that exports in the background, or nil if the environment
// asks for none. Warn hears of each export that fails. Shut the provider down to flush it.
func Start(ctx context.Context, version string, warn func(error)) (*sdktrace.TracerProvider, error) {
	if on, err := wanted(); !on {
		return nil, err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(warn))
	otel.SetLogger(logr.Discard()) // it would quote a malformed header, with the key in it
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "wasmtool"), attribute.String("service.version", version)), resource.WithFromEnv())
	if err != nil {
		warn(err) // the attributes that could be read still apply
	}
	return sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service)), nil
}

// wanted reads the variables that the SDK leaves to its user. It is false by default,
// where the SDK would send to localhost.
func wanted() (bool, error) {
	endpoint, protocol := setting("ENDPOINT"), setting("PROTOCOL")
	exporters := strings.FieldsFunc(strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER")), func(r rune) bool { return r == ',' || r == ' ' })
	address, err := url.Parse(endpoint)
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), slices.Contains(exporters, "none"), len(exporters) == 0 && endpoint == "":
		return false, nil
	case len(exporters) > 0 && !slices.Contains(exporters, "otlp"):
		return false, fmt.Errorf("$OTEL_TRACES_EXPORTER is %.40q; use otlp, or none", exporters[0])
	case protocol != "" && !slices.Contains([]string{"http/protobuf", "http/json"}, strings.ToLower(protocol)):
		return false, fmt.Errorf("the OTLP protocol is %.40q; set $OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to http/protobuf, and use the collector's HTTP port, usually 4318", protocol)
	case endpoint != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return false, errors.New("the OTLP endpoint is not a URL; write $OTEL_EXPORTER_OTLP_ENDPOINT like http://localhost:4318")
	}
	return true, nil
}

// setting prefers the variable for traces to the one for all signals.
func setting(name string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}
