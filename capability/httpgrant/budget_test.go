package httpgrant

import (
	"net/http"
	"testing"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/testing/testenv"
)

func TestABodyCountsAgainstTheBudgetAsItArrives(t *testing.T) {
	const size, room = 4 << 20, 1 << 20
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, size)) })
	var asked int64
	call := &capability.Call{Reserve: func(bytes int64) error {
		if asked = bytes; bytes > room {
			return abi.Errorf(abi.Busy, "no room")
		}
		return nil
	}}
	_, err := doIn(testenv.Context(t), newGrant(t, hosts(server.URL)), call, object{"url": server.URL})
	wantFailure(t, err, abi.Busy, "no room")
	if asked >= bodyCopies*size {
		t.Errorf("it read on to %d bytes", asked/bodyCopies)
	}
}
