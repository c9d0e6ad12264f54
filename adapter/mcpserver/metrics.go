package mcpserver

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/wasmtool/wasmtool/abi"
)

// metrics holds the Prometheus series of one Server. No label has a value that a
// client or a module chooses, so neither can make the series grow without bound.
type metrics struct {
	registry  *prometheus.Registry
	calls     *prometheus.CounterVec
	durations *prometheus.HistogramVec
	refusals  *prometheus.CounterVec
}

func newMetrics(registry *prometheus.Registry, current func() *toolSet) *metrics {
	m := &metrics{
		registry: cmp.Or(registry, prometheus.NewRegistry()),
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "wasmtool_calls_total", Help: "Calls that have ended, by tool and by error code or ok.",
		}, []string{"tool", "code"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "wasmtool_call_duration_seconds", Help: "The time that calls took, queueing included.",
			Buckets: prometheus.ExponentialBuckets(0.0001, 4, 10),
		}, []string{"tool"}),
		refusals: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "wasmtool_refused_requests_total", Help: "Requests that reached no tool, by reason.",
		}, []string{"reason"}),
	}
	gauge := func(name, help string, read func(*toolSet) int64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read(current())) })
	}
	m.registry.MustRegister(m.calls, m.durations, m.refusals,
		gauge("wasmtool_calls_running", "Calls that are running.", func(set *toolSet) int64 { return int64(set.registry.Stats().Running) }),
		gauge("wasmtool_calls_waiting", "Calls in the queue.", func(set *toolSet) int64 { return int64(set.registry.Stats().Waiting) }),
		gauge("wasmtool_memory_bytes", "Memory of instances, snapshots and messages, as the budget counts it.", func(set *toolSet) int64 { return set.registry.Stats().MemoryBytes }),
		gauge("wasmtool_broken_tools", "Tools whose module will not load.", countBroken),
	)
	// The host's registry may have these already.
	_ = m.registry.Register(collectors.NewGoCollector())
	_ = m.registry.Register(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func countBroken(set *toolSet) (broken int64) {
	for _, t := range set.tools {
		if outcome := t.outcome.Load(); outcome != nil && outcome.err != nil {
			broken++
		}
	}
	return broken
}

func (m *metrics) countCall(tool string, err error, took time.Duration) {
	m.calls.WithLabelValues(tool, cmp.Or(string(abi.CodeOf(err)), "ok")).Inc()
	m.durations.WithLabelValues(tool).Observe(took.Seconds())
}

func (m *metrics) countRefusal(reason string) { m.refusals.WithLabelValues(reason).Inc() }

// forget drops the series of the tools that a swap removed.
func (m *metrics) forget(before, now []*servedTool) {
	kept := map[string]bool{}
	for _, t := range now {
		kept[t.name] = true
	}
	for _, old := range before {
		if !kept[old.name] {
			m.calls.DeletePartialMatch(prometheus.Labels{"tool": old.name})
			m.durations.DeleteLabelValues(old.name)
		}
	}
}
