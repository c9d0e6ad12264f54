package extism

import (
	"maps"
	"slices"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/suggest"
)

// serve answers an import, as engine.Host does.
type serve func(s *session, stack []uint64) error

type function struct {
	params, results string
	serve           serve
	// reaches lists what it can use outside the plugin: host functions, or Config.
	reaches []string
}

// Config stands for the tool's configuration in the result of [Reaches].
const Config = "config"

var logs = []string{"log.write"}

var envFunctions = map[string]function{
	"alloc":         {"I", "I", func(s *session, stack []uint64) (err error) { stack[0], err = s.allocate(stack[0]); return err }, nil},
	"free":          {"I", "", func(s *session, stack []uint64) error { s.arena.free(stack[0]); return nil }, nil},
	"length":        {"I", "I", (*session).length, nil},
	"length_unsafe": {"I", "I", (*session).length, nil},
	"load_u8":       {"I", "i", (*session).loadByte, nil},
	"load_u64":      {"I", "I", (*session).loadWord, nil},
	"store_u8":      {"Ii", "", (*session).storeByte, nil},
	"store_u64":     {"II", "", (*session).storeWord, nil},
	"memory_bytes":  getter("I", func(s *session) uint64 { return s.arena.top }),
	"reset":         {"", "", func(s *session, _ []uint64) error { s.clear(); return nil }, nil},

	"input_load_u8":  {"I", "i", func(s *session, stack []uint64) error { stack[0] = s.loadInput(stack[0], 1); return nil }, nil},
	"input_load_u64": {"I", "I", func(s *session, stack []uint64) error { stack[0] = s.loadInput(stack[0], 8); return nil }, nil},
	"input_set":      {"II", "", func(s *session, stack []uint64) error { return s.point(&s.input, stack) }, nil},
	"input_offset":   getter("I", func(s *session) uint64 { return s.input.address }),
	"input_length":   getter("I", func(s *session) uint64 { return s.input.length }),
	"output_set":     {"II", "", func(s *session, stack []uint64) error { return s.point(&s.output, stack) }, nil},
	"output_offset":  getter("I", func(s *session) uint64 { return s.output.address }),
	"output_length":  getter("I", func(s *session) uint64 { return s.output.length }),
	"error_set":      {"I", "", func(s *session, stack []uint64) error { s.failure = stack[0]; return nil }, nil},
	"error_get":      getter("I", func(s *session) uint64 { return s.failure }),

	"config_get": {"I", "I", (*session).getConfig, []string{Config}},
	"var_get":    {"I", "I", (*session).getVariable, []string{"kv.get"}},
	"var_set":    {"II", "", (*session).setVariable, []string{"kv.set", "kv.delete"}},

	"http_request":     {"II", "I", (*session).request, []string{"http.request"}},
	"http_status_code": getter("i", func(s *session) uint64 { return s.lastReply.status }),
	"http_headers":     {"", "I", (*session).headers, nil},

	"get_log_level": getter("i", func(*session) uint64 { return 0 }), // trace: the host does the filtering
	"log_trace":     logger("debug"),
	"log_debug":     logger("debug"),
	"log_info":      logger("info"),
	"log_warn":      logger("warn"),
	"log_error":     logger("error"),
}

func getter(result string, get func(*session) uint64) function {
	return function{results: result, serve: func(s *session, stack []uint64) error { stack[0] = get(s); return nil }}
}

func logger(level string) function {
	return function{params: "I", reaches: logs, serve: func(s *session, stack []uint64) error {
		message, err := s.copyOut(span{stack[0], min(s.arena.length(stack[0]), s.maxLogLine())})
		if err != nil {
			return err
		}
		s.arena.free(stack[0])
		return s.log(level, string(message))
	}}
}

// maxLogLine keeps a line within the message limit however it is escaped, since
// too much logging is dropped and never fails a call.
func (s *session) maxLogLine() uint64 { return uint64(s.MaxMessage / 8) }

func (s *session) log(level, message string) error {
	request := jsonscan.AppendString([]byte(`{"level":`), level)
	request = jsonscan.AppendString(append(request, `,"message":`...), message)
	_, _, err := s.guest.CallHost("log.write", append(request, '}'))
	return err
}

func (s *session) length(stack []uint64) error {
	stack[0] = s.arena.length(stack[0])
	return nil
}

// config falls back on granted variables only in a call, because a plugin
// describes itself with nothing granted.
func (s *session) config(key []byte) (value string, found bool) {
	if value, found = s.Config[string(key)]; !found && s.calling {
		value, found = s.Env[string(key)]
	}
	return value, found
}

func (s *session) getConfig(stack []uint64) error {
	key, err := s.peek(stack[0])
	if err != nil {
		return err
	}
	value, _ := s.config(key)
	stack[0], err = s.give([]byte(value))
	return err
}

// callHost ends the call if the function fails: a plugin has no way to be told.
func (s *session) callHost(function string, request []byte) ([]byte, error) {
	output, failure, err := s.guest.CallHost(function, request)
	if err == nil && failure != nil {
		return nil, failure
	}
	return output, err
}

func lookUp(imported wasm.Import) (f function, err error) {
	var known bool
	switch imported.Module {
	case envModule:
		if f, known = envFunctions[imported.Name]; !known {
			return f, abi.Errorf(abi.InvalidModule, "it imports %q from %s, and Extism has no such function%s",
				imported.Name, envModule, suggest.Hint(imported.Name, slices.Sorted(maps.Keys(envFunctions))))
		}
	case userModule:
		if f, known = protocolFunctions[imported.Name]; !known {
			return embedderFunction(imported)
		}
	default:
		return f, convention.ForeignImport(imported, "an Extism plugin may import only from "+envModule+", "+userModule+" and "+convention.WASIModule)
	}
	return f, convention.CheckImport(imported, wasm.Signature{Params: f.params, Results: f.results})
}

// reaches lists what one of a plugin's imports can use outside the plugin: host
// functions by name, and [Config]. It is false for an import that is refused.
func reaches(imported wasm.Import) ([]string, bool) {
	f, err := lookUp(imported)
	return f.reaches, err == nil
}
