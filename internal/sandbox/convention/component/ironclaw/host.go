package ironclaw

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention/component/wasip2"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
	"github.com/wasmtool/wasmtool/internal/text"
)

const (
	// workspace is the guest path at which a file grant serves workspace-read.
	workspace = "/workspace"
	// maxLogBytes is where IronClaw cuts a message off too.
	maxLogBytes = 4 << 10

	httpDeclaration = "http-request(method: string, url: string, headers-json: string, body: option<list<u8>>, timeout-ms: option<u32>) -> "
)

var hostTypes = toolTypes.With("", `
	enum level { trace, debug, info, warn, error }
	record http-response { status: u16, headers-json: string, body: list<u8> }
	record http-failure { kind: kind, code: option<string>, message: option<string>, request-sent: bool }`)

// hosts holds near:agent/host by the start of its version. They differ in how a request fails.
var hosts = sync.OnceValue(func() map[string]wasip2.Interface {
	define := func(httpResult string, describe func(*abi.Error) wit.Value) wasip2.Interface {
		all := wasip2.Define(hostTypes, wasip2.Calls{
			"now-millis() -> u64":                            nowMillis,
			"workspace-read(path: string) -> option<string>": readWorkspace,
			"secret-exists(name: string) -> bool":            secretExists,
		})
		maps.Copy(all, wasip2.Define(hostTypes, wasip2.Calls{"log(level: level, message: string)": writeLog}, "log.write"))
		maps.Copy(all, wasip2.Define(hostTypes, wasip2.Calls{"tool-invoke(alias: string, params-json: string) -> result<string, string>": invokeTool}, "tools.call"))
		maps.Copy(all, wasip2.Define(hostTypes, wasip2.Calls{httpDeclaration + httpResult: func(h *wasip2.Host, args []wit.Value) (wit.Value, error) {
			response, failure, err := sendRequest(h, args)
			if failure != nil {
				return wit.Case{Index: 1, Payload: describe(failure)}, err
			}
			return wit.Case{Payload: []wit.Value{response.Status, string(response.Headers), response.Body}}, err
		}}, wasip2.HTTPFunction))
		return all
	}
	return map[string]wasip2.Interface{
		"near:agent/host@0.3": define("result<http-response, string>", func(failure *abi.Error) wit.Value { return failure.Message }),
		"near:agent/host@0.4": define("result<http-response, http-failure>", httpFailure),
	}
})

func lookUp(interfaceWithVersion, name string) (wasip2.Function, bool) {
	if !strings.HasPrefix(interfaceWithVersion, "near:agent/") {
		return wasip2.Function{}, false
	}
	function, ok := hosts()[strings.TrimSuffix(interfaceWithVersion, path.Ext(interfaceWithVersion))][name]
	return function, ok
}

// sendRequest leaves the time-out to the call's own.
func sendRequest(h *wasip2.Host, args []wit.Value) (wasip2.Response, *abi.Error, error) {
	headers := []byte(cmp.Or(strings.TrimSpace(args[2].(string)), "{}"))
	if !isObject(h, headers) {
		return wasip2.Response{}, abi.Errorf(abi.InvalidInput, "the headers of the request must be a JSON object"), nil
	}
	body, _ := args[3].(wit.Case).Payload.([]byte)
	return h.Send(wasip2.Request{Method: args[0].(string), URL: args[1].(string), Headers: headers, Body: body, FollowRedirects: true})
}

// isObject must hold of a guest's text before that becomes part of a request.
func isObject(h *wasip2.Host, data []byte) bool {
	return jsonscan.Check(data, h.Settings.JSON) == nil && jsonscan.IsObject(data)
}

func httpFailure(failure *abi.Error) wit.Value {
	kind := "operation-failed"
	for name, code := range errorCodes {
		if code == failure.Code {
			kind = name
		}
	}
	mayBeSent := failure.Code != abi.Denied && failure.Code != abi.InvalidInput
	return []wit.Value{hostTypes.Type("kind").Case(kind, nil), wit.Some(string(failure.Code)), wit.Some(failure.Message), mayBeSent}
}

func writeLog(h *wasip2.Host, args []wit.Value) (wit.Value, error) {
	level := hostTypes.Type("level").Fields[args[0].(wit.Case).Index].Name
	request := jsonscan.AppendString([]byte(`{"level":"`+level+`","message":`), text.Clip(args[1].(string), maxLogBytes))
	_, _, err := h.Guest.CallHost("log.write", append(request, '}'))
	return nil, err
}

func nowMillis(*wasip2.Host, []wit.Value) (wit.Value, error) {
	return uint64(time.Now().UnixMilli()), nil
}

// secretExists goes by the tool's config, since the secrets of an HTTP grant have no names.
func secretExists(h *wasip2.Host, args []wit.Value) (wit.Value, error) {
	_, exists := h.Settings.Config[args[0].(string)]
	return exists, nil
}

// invokeTool takes "tool.operation", or an alias that the config turns into that.
func invokeTool(h *wasip2.Host, args []wit.Value) (wit.Value, error) {
	alias, with := args[0].(string), []byte(args[1].(string))
	if err := h.CheckMessage("the tool's call of another tool", len(alias)+len(with)); err != nil {
		return nil, err
	}
	if !isObject(h, with) {
		return wit.Case{Index: 1, Payload: "the parameters must be a JSON object"}, nil
	}
	request := jsonscan.AppendString([]byte(`{"uses":`), "tool."+cmp.Or(h.Settings.Config[aliasPrefix+alias], alias))
	output, failure, err := h.Guest.CallHost("tools.call", append(append(append(request, `,"with":`...), with...), '}'))
	if failure != nil {
		return wit.Case{Index: 1, Payload: failure.Message}, err
	}
	return wit.Case{Payload: string(output)}, err
}

// aliasPrefix begins the config keys that are aliases. A failed call quotes its target, so
// the other keys must not serve.
const aliasPrefix = "alias."

func readWorkspace(h *wasip2.Host, args []wit.Value) (wit.Value, error) {
	name := args[0].(string)
	if len(name) > maxPathBytes || !fs.ValidPath(strings.TrimPrefix(name, "./")) {
		return wit.Case{}, nil
	}
	file := &boundedFile{host: h}
	found, err := h.Guest.Process().ReadFile(path.Join(workspace, name), file)
	if !found || !utf8.ValidString(file.content.String()) {
		return wit.Case{}, err
	}
	return wit.Some(file.content.String()), err
}

const maxPathBytes = 4096

// boundedFile takes a file's content, up to the message limit.
type boundedFile struct {
	host    *wasip2.Host
	content strings.Builder
}

func (f *boundedFile) Write(p []byte) (int, error) {
	size, limit := int64(f.content.Len()+len(p)), f.host.Settings.MaxMessage
	if size > limit {
		return 0, abi.Errorf(abi.TooLarge, "the tool read a file of its workspace that is over the message limit of %s; raise limits.message in the config", text.Size(limit))
	}
	f.content.Write(p)
	return len(p), f.host.Guest.Buffer(size)
}
