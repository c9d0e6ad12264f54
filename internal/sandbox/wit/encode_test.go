package wit

import (
	"reflect"
	"testing"
)

func TestAWorldSurvivesEncoding(t *testing.T) {
	handle := New(Type{Kind: Own, Resource: "a:b/c#file"})
	params := New(Type{Kind: Record, Name: "query", Fields: []Field{{"files", New(Type{Kind: List, Elem: handle})}}})
	want := &World{
		Imports: []Import{
			{Interface: "a:b/c@1.0.0", Name: "open", Type: Func{params, of(Option, nil, handle)}, Encoding: UTF16},
			{Role: DropResource, Resource: "a:b/c#file"},
		},
		Exports: []Export{{Interface: "d:e/f", Name: "run", Type: Func{Params: params}, Encoding: Latin1OrUTF16, Function: 2, Realloc: 1, PostReturn: -1}},
		Docs:    []byte("{}"),
	}
	if got, err := DecodeWorld(want.Encode()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEncodingKeepsSharedTypesShared(t *testing.T) {
	doubled := of(U8)
	for range 60 {
		doubled = of(Tuple, doubled, doubled)
	}
	got, err := DecodeWorld((&World{Exports: []Export{{Type: Func{Result: doubled}}}}).Encode())
	if err != nil {
		t.Fatal(err)
	}
	if result := got.Exports[0].Type.Result; result.Depth != 61 || result.Fields[0].Type != result.Fields[1].Type {
		t.Errorf("got %+v", result.Layout)
	}
}
