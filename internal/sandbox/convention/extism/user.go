package extism

import (
	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
	"github.com/wasmtool/wasmtool/internal/sandbox/wasm"
	"github.com/wasmtool/wasmtool/internal/text"
)

// protocolFunctions are what mcp.run and hyper-mcp offer their plugins. Those that
// would reach a user, a model or a secret answer as a client that has none.
var protocolFunctions = map[string]function{
	"config_get":                       {"I", "I", (*session).getConfigAsJSON, []string{Config}},
	"notify_progress":                  {"I", "", (*session).notifyProgress, []string{"progress.report"}},
	"notify_logging_message":           {"I", "", (*session).notifyLog, logs},
	"notify_resource_updated":          fixedAnswer("I", "", ""),
	"notify_url_elicitation_completed": fixedAnswer("I", "", ""),
	"notify_tool_list_changed":         fixedAnswer("", "", ""),
	"notify_prompt_list_changed":       fixedAnswer("", "", ""),
	"notify_resource_list_changed":     fixedAnswer("", "", ""),
	"create_elicitation":               unoffered("an answer from the user", `{"action":"decline"}`),
	"create_message":                   unoffered("a message from a model", ""),
	"get_access_token":                 unoffered("an access token"+useSecrets, ""),
	"get_keyring_secret":               unoffered("a secret from the keyring"+useSecrets, ""),
	"list_roots":                       fixedAnswer("", "I", `{"roots":[]}`),
}

func fixedAnswer(params, results, answer string) function {
	return function{params: params, results: results, serve: func(s *session, stack []uint64) (err error) {
		if results != "" {
			stack[0], err = s.give([]byte(answer))
		}
		return err
	}}
}

const useSecrets = "; the http grant's secrets can add one to its requests"

// unoffered warns as it answers, since the plugin's own error seldom names the cause.
func unoffered(what, answer string) function {
	return function{params: "I", results: "I", reaches: logs, serve: func(s *session, stack []uint64) (err error) {
		if stack[0], err = s.give([]byte(answer)); err != nil {
			return err
		}
		return s.log("warn", "the plugin asked for what wasmtool does not offer: "+what)
	}}
}

// getConfigAsJSON is mcp.run's own config_get, which answers with a JSON string or null.
func (s *session) getConfigAsJSON(stack []uint64) error {
	key, err := s.peek(stack[0])
	if err != nil {
		return err
	}
	answer := []byte("null")
	if value, found := s.config(key); found {
		answer = jsonscan.AppendString(nil, value)
	}
	stack[0], err = s.give(answer)
	return err
}

// notifyProgress passes the notification on as it is, since it has the fields
// of progress.report. A malformed one is dropped.
func (s *session) notifyProgress(stack []uint64) error {
	notification, err := s.take(stack[0])
	if err == nil {
		_, _, err = s.guest.CallHost("progress.report", notification)
	}
	return err
}

// logLevels are those of MCP that log.write does not know.
var logLevels = map[string]string{"critical": "error", "alert": "error", "emergency": "error"}

func (s *session) notifyLog(stack []uint64) error {
	notification, err := s.take(stack[0])
	if err != nil || jsonscan.Check(notification, s.JSON) != nil {
		return err
	}
	level, _ := jsonscan.String(jsonscan.Field(notification, "level"))
	if ours, ok := logLevels[level]; ok {
		level = ours
	}
	data := jsonscan.Field(notification, "data")
	message, isText := jsonscan.String(data)
	if !isText {
		message = string(data)
	}
	return s.log(text.Clip(level, len("warning")), text.Clip(message, int(s.maxLogLine())))
}

// embedderFunction maps any other import onto host.<name>. Bytes cross as a
// JSON object if they are one, and otherwise as {"text": ...}, in both directions.
func embedderFunction(imported wasm.Import) (function, error) {
	name, signature := convention.EmbedderPrefix+imported.Name, imported.Signature
	isHandle := func(values string) bool { return values == "" || values == "I" }
	if !convention.IsHostFunction(name) || !isHandle(signature.Params) || !isHandle(signature.Results) {
		return function{}, abi.Errorf(abi.InvalidModule, "it imports %q from %s as %s; a function of the host has a name, takes at most one handle (i64) and returns at most one",
			imported.Name, userModule, signature)
	}
	return function{reaches: []string{name}, serve: func(s *session, stack []uint64) error {
		request := []byte("{}")
		if signature.Params != "" {
			sent, err := s.peek(stack[0])
			if err != nil {
				return err
			}
			if request, err = convention.PlainOutput(sent, s.JSON); err != nil {
				return err
			}
		}
		reply, err := s.callHost(name, request)
		if err == nil && signature.Results != "" {
			stack[0], err = s.give(convention.TextOr(reply, "text"))
		}
		return err
	}}, nil
}
