package wasm

import "testing"

func TestAPanicInTheOptimiserReachesItsCaller(t *testing.T) {
	defer func() {
		if _, ok := recover().(*Error); !ok {
			t.Error("the decoder's panic did not arrive")
		}
	}()
	const noSuchOpcode = 0xff
	newOptimiser(&Module{bodies: []body{{code: []byte{noSuchOpcode}}}}).optimise(0)
}
