package convention_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
)

func TestOnlyALoneRawInputIsPlainText(t *testing.T) {
	for with, want := range map[string]string{`{"rawInput":"a\n\"b\""}`: "a\n\"b\"", `{ "rawInput" : "" }`: ""} {
		if got := convention.PlainInput([]byte(with)); string(got) != want {
			t.Errorf("%s: got %q", with, got)
		}
	}
	for _, with := range []string{`{}`, `{"rawInput":1}`, `{"rawInput":null}`, `{"rawinput":"a"}`, `{"rawInput":"a","n":1}`, `{"n":1,"rawInput":"a"}`} {
		if got := convention.PlainInput([]byte(with)); string(got) != with {
			t.Errorf("%s: got %q", with, got)
		}
	}
}

var plainOutputs = map[string]string{
	" {\"n\": 1}\r\n": `{"n": 1}`,
	"":                `{"text":""}`,
	"[1]":             `{"text":"[1]"}`,
	"a\n\x1b<":        `{"text":"a\n\u001b<"}`,
	`{"n":`:           `{"text":"{\"n\":"}`,
	"{}\n{}":          `{"text":"{}\n{}"}`,
	`{"a":1,"a":2}`:   `{"text":"{\"a\":1,\"a\":2}"}`,
}

func TestAPlainResultIsAnObjectOrText(t *testing.T) {
	for result, want := range plainOutputs {
		if got, err := convention.PlainOutput([]byte(result), roomy); err != nil || string(got) != want {
			t.Errorf("%q: got %s, %v", result, got, err)
		}
	}
	_, err := convention.PlainOutput([]byte(`{"a":{}}`), jsonscan.Limits{Depth: 1, Values: 10})
	wantError(t, err, abi.TooLarge, "over a limit")
}

// FuzzPlainOutput wants an object, whatever the guest wrote.
func FuzzPlainOutput(f *testing.F) {
	f.Add([]byte("\xff"))
	for result := range plainOutputs {
		f.Add([]byte(result))
	}
	f.Fuzz(func(t *testing.T, result []byte) {
		got, err := convention.PlainOutput(result, roomy)
		if errors.Is(err, abi.TooLarge) {
			return
		}
		if err != nil || got[0] != '{' || !json.Valid(got) || jsonscan.Check(got, roomy) != nil {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
