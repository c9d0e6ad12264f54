package otlp

import (
	"os"
	"strings"
	"testing"
)

// This stops short of making an exporter, so a guard that fails opens no connection.
func TestNothingIsExportedUnlessTheEnvironmentAsks(t *testing.T) {
	const endpoint = "EXPORTER_OTLP_ENDPOINT=https://collector.example "
	for variables, want := range map[string]string{
		"":                     "off",
		"SERVICE_NAME=a":       "off",
		endpoint:               "on",
		"TRACES_EXPORTER=otlp": "on",
		"EXPORTER_OTLP_TRACES_ENDPOINT=https://collector.example/v1/traces":              "on",
		endpoint + "SDK_DISABLED=TRUE":                                                   "off",
		endpoint + "TRACES_EXPORTER=none":                                                "off",
		endpoint + "TRACES_EXPORTER=zipkin":                                              "use otlp",
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc":                                         "http/protobuf",
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc EXPORTER_OTLP_TRACES_PROTOCOL=http/json": "on",
		"EXPORTER_OTLP_ENDPOINT=collector.example:4318":                                  "not a URL",
	} {
		t.Run(variables, func(t *testing.T) {
			for _, inherited := range os.Environ() {
				if name, _, _ := strings.Cut(inherited, "="); strings.HasPrefix(name, "OTEL_") {
					t.Setenv(name, "")
				}
			}
			for variable := range strings.FieldsSeq(variables) {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv("OTEL_"+name, value)
			}
			on, err := wanted()
			if on != (want == "on") || (err == nil) != (want == "on" || want == "off") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("got %t, %v; want %s", on, err, want)
			}
		})
	}
}
