package convention

import (
	"errors"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
)

// CheckOutput refuses a guest's JSON if it is malformed or over the limits.
func CheckOutput(data []byte, limits jsonscan.Limits) error {
	err := jsonscan.Check(data, limits)
	if err == nil {
		return nil
	}
	if scan, ok := errors.AsType[*jsonscan.Error](err); ok && scan.OverLimit {
		return abi.Errorf(abi.TooLarge, "the tool's response is over a limit: %v", err)
	}
	return abi.Errorf(abi.InvalidOutput, "the tool's response is not valid JSON: %v", err)
}

// ParseResponse reads a guest's response; nil means that it gave none. The
// result refers to data.
func ParseResponse(data []byte, limits jsonscan.Limits) (response abi.Response, err error) {
	if data == nil {
		return response, abi.Errorf(abi.InvalidOutput, "the tool returned without a response")
	}
	// The envelope does not count against the output's limits.
	if err := CheckOutput(data, jsonscan.Limits{Depth: limits.Depth + 1, Values: limits.Values + 1}); err != nil {
		return response, err
	}
	var failure []byte
	if jsonscan.IsObject(data) {
		for key, value := range jsonscan.Members(data) {
			switch {
			case isNull(value):
			case string(key) == "output":
				response.Output = value
			case string(key) == "content":
				response.Content = value
			case string(key) == "error":
				failure = value
			}
		}
	}
	switch {
	case failure != nil && response.Output == nil:
		return parseFailure(failure)
	case failure != nil || !jsonscan.IsObject(response.Output):
		return abi.Response{}, abi.Errorf(abi.InvalidOutput, `the tool's response must be either {"output": {...}} or {"error": {"code", "message"}}`)
	case response.Content != nil:
		return response, CheckContent(response.Content)
	}
	return response, nil
}

func isNull(value []byte) bool { return string(value) == "null" }

func parseFailure(failure []byte) (abi.Response, error) {
	if jsonscan.IsObject(failure) {
		code, codeOK := optionalString(jsonscan.Field(failure, "code"))
		message, messageOK := optionalString(jsonscan.Field(failure, "message"))
		if codeOK && messageOK && code+message != "" {
			return abi.Response{Error: &abi.Error{Code: abi.Code(code), Message: message}}, nil
		}
	}
	return abi.Response{}, abi.Errorf(abi.InvalidOutput, `the "error" in the tool's response must be an object whose "code" and "message" are strings`)
}

func optionalString(value []byte) (string, bool) {
	if value == nil || isNull(value) {
		return "", true
	}
	return jsonscan.String(value)
}

// CheckContent refuses checked JSON that is not a list of MCP content blocks.
func CheckContent(content []byte) error {
	valid := content[0] == '['
	if valid {
		for block := range jsonscan.Elements(content) {
			if valid = jsonscan.IsObject(block); valid {
				_, valid = jsonscan.String(jsonscan.Field(block, "type"))
			}
			if !valid {
				break
			}
		}
	}
	if !valid {
		return abi.Errorf(abi.InvalidOutput, `the "content" in the tool's response must be a list of objects, each with a "type"`)
	}
	return nil
}
