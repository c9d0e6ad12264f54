package convention_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/sandbox/convention"
)

var roomy = jsonscan.Limits{Depth: 20, Values: 1000}

var goodResponses = map[string]abi.Response{
	`{"output":{}}`: {Output: []byte(`{}`)},
	` { "output" : {"n":9007199254740993} , "error":null, "content":null, "Error":1 } `: {Output: []byte(`{"n":9007199254740993}`)},
	`{"\u006futput":{},"content":[{"type":"image"}]}`:                                   {Output: []byte(`{}`), Content: []byte(`[{"type":"image"}]`)},
	`{"output":{},"content":[]}`:                                                        {Output: []byte(`{}`), Content: []byte(`[]`)},
	`{"error":{"code":"c","message":"a\nb"},"output":null}`:                             {Error: &abi.Error{Code: "c", Message: "a\nb"}},
	`{"error":{"message":"m","code":null}}`:                                             {Error: &abi.Error{Message: "m"}},
	// The other fields of an error are the host's to set.
	`{"error":{"code":"c","tool":"other","operation":"o","toolCode":"x"}}`: {Error: &abi.Error{Code: "c"}},
}

var badResponses = map[string]string{
	``:                                     "not valid JSON",
	`{"output":{}} {}`:                     "not valid JSON",
	`{"output":{},"output":{}}`:            "not valid JSON",
	`{"output":{"a":1,"\u0061":2}}`:        "not valid JSON",
	"{\"output\":{\"a\":\"\xff\"}}":        "not valid JSON",
	`[]`:                                   "must be either",
	`{}`:                                   "must be either",
	`{"Output":{}}`:                        "must be either",
	`{"output":[]}`:                        "must be either",
	`{"output":null}`:                      "must be either",
	`{"output":{},"error":{"code":"c"}}`:   "must be either",
	`{"error":"failed"}`:                   `"code" and "message" are strings`,
	`{"error":{}}`:                         `"code" and "message" are strings`,
	`{"error":{"code":1,"message":"m"}}`:   `"code" and "message" are strings`,
	`{"error":{"code":"c","message":[]}}`:  `"code" and "message" are strings`,
	`{"output":{},"content":{}}`:           "a list of objects",
	`{"output":{},"content":["text"]}`:     "a list of objects",
	`{"output":{},"content":[{"type":1}]}`: "a list of objects",
	`{"output":{},"content":[{},{"type":"text"}]}`: "a list of objects",
}

func TestResponses(t *testing.T) {
	for response, want := range goodResponses {
		if got, err := convention.ParseResponse([]byte(response), roomy); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", response, got, err)
		}
	}
	for response, says := range badResponses {
		_, err := convention.ParseResponse([]byte(response), roomy)
		wantError(t, err, abi.InvalidOutput, says)
	}
	_, err := convention.ParseResponse(nil, roomy)
	wantError(t, err, abi.InvalidOutput, "without a response")
}

func TestTheEnvelopeDoesNotCountAgainstTheOutputsLimits(t *testing.T) {
	response := []byte(`{"output":{"a":[1,2]}}`)
	if _, err := convention.ParseResponse(response, jsonscan.Limits{Depth: 2, Values: 4}); err != nil {
		t.Error(err)
	}
	for _, limits := range []jsonscan.Limits{{Depth: 1, Values: 4}, {Depth: 2, Values: 3}} {
		_, err := convention.ParseResponse(response, limits)
		wantError(t, err, abi.TooLarge, "over a limit")
	}
}

// FuzzResponse wants a typed refusal, or else what encoding/json reads.
func FuzzResponse(f *testing.F) {
	for response := range goodResponses {
		f.Add([]byte(response))
	}
	for response := range badResponses {
		f.Add([]byte(response))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := convention.ParseResponse(data, roomy)
		if err != nil {
			if !errors.Is(err, abi.InvalidOutput) && !errors.Is(err, abi.TooLarge) {
				t.Fatal(err)
			}
			return
		}
		top := fieldsOf(t, data)
		want := abi.Response{Output: top["output"]}
		if top["error"] != nil {
			failure := fieldsOf(t, top["error"])
			want.Error = &abi.Error{Code: decoded[abi.Code](t, failure["code"]), Message: decoded[string](t, failure["message"])}
		} else {
			fieldsOf(t, want.Output)
			want.Content = top["content"]
			for _, block := range decoded[[]json.RawMessage](t, want.Content) {
				if kind := fieldsOf(t, block)["type"]; kind == nil || kind[0] != '"' {
					t.Fatalf("the block %s was accepted", block)
				}
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v\nwant %+v", got, want)
		}
	})
}
