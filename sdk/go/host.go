package tool

import (
	"math"
	"strconv"
	"unsafe"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/sdk/go/internal/rawjson"
)

// HostFunc is a function that the module imports from the host.
//
// Keep each in a package-level variable of its own, and call it from
// functions, never from methods of [Call], which reflection can keep alive. The
// linker then drops the unused ones, and the module's import list shows what it
// really uses.
type HostFunc struct {
	// Name is the import's name, such as "catalog.search".
	Name string
	// Import is the function declared with //go:wasmimport wasmtool_v1 <Name>.
	// Outside WebAssembly it is never called and may be nil.
	Import func(request unsafe.Pointer, size uint32) uint32
}

// Call sends a JSON object to the function and returns the output of its reply,
// which is valid until the handler returns. A failure is an [*abi.Error]; a
// handler passes it on by returning it, wrapped or not.
func (f HostFunc) Call(c *Call, request []byte) ([]byte, error) {
	if len(request) == 0 {
		request = []byte("{}")
	}
	reply := c.exchange(f, request)
	if output, ok := cutEnvelope(reply, outputPrefix); ok {
		return output, nil
	}
	if failure := rawjson.Field(reply, "error"); failure != nil {
		return nil, &abi.Error{
			Code:     abi.Code(rawjson.String(rawjson.Field(failure, "code"))),
			Message:  rawjson.String(rawjson.Field(failure, "message")),
			ToolCode: rawjson.String(rawjson.Field(failure, "toolCode")),
		}
	}
	if output := rawjson.Field(reply, "output"); output != nil {
		return output, nil
	}
	return nil, &abi.Error{Code: abi.Internal, Message: f.Name + " replied with neither an output nor an error"}
}

// Level is the severity of a log message.
type Level string

// The log levels.
const (
	LevelDebug Level = "debug"
	LevelInfo  Level = "info"
	LevelWarn  Level = "warn"
	LevelError Level = "error"
)

var (
	logWrite       = HostFunc{Name: "log.write", Import: importLogWrite}
	progressReport = HostFunc{Name: "progress.report", Import: importProgressReport}
)

// Log sends a message to the host's log. It needs no grant. The host drops what
// is over the call's log limit.
func Log(c *Call, level Level, message string) {
	request := rawjson.AppendString(append(c.scratch(len(message)+64), `{"level":`...), string(level))
	request = rawjson.AppendString(append(request, `,"message":`...), message)
	c.exchange(logWrite, append(request, '}'))
}

// Progress tells the caller how far the work has come. It needs no grant. A
// total of zero means unknown, and the message may be empty.
func Progress(c *Call, done, total float64, message string) {
	request := appendFinite(append(c.scratch(len(message)+96), `{"progress":`...), done)
	if total > 0 {
		request = appendFinite(append(request, `,"total":`...), total)
	}
	c.exchange(progressReport, append(appendText(request, "message", message), '}'))
}

// appendFinite writes 0 for the numbers that JSON lacks.
func appendFinite(out []byte, n float64) []byte {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		n = 0
	}
	return strconv.AppendFloat(out, n, 'g', -1, 64)
}
