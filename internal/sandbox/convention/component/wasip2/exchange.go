package wasip2

import (
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// exchangeOverhead is about what the host spends on an empty exchange.
const exchangeOverhead = 512

// exchange is one HTTP request and its response. The host function takes and gives whole
// messages, so the request is sent once its body is finished, or the guest waits for it.
// All that it holds counts against the guest's memory until its last handle is dropped.
type exchange struct {
	// The request's parts, as the guest set them. All but the method are options.
	method, scheme, authority, path wit.Case
	headers                         []field
	body                            []byte

	taken   [roles]bool // what may be had only once
	writing bool        // the guest holds the body's stream
	// finished is set once the body is complete, handled once the guest has asked to
	// send the request, and ended once there is a response or a failure.
	finished, handled, ended bool

	response Response  // its Body is what remains to be read
	failure  wit.Value // an error-code

	handles int
	held    int64
}

// role says which of WASI's resources a handle to an exchange is.
type role uint8

const (
	asRequest role = iota
	asRequestBody
	asRequestStream
	asFuture // and its pollable
	asResponse
	asResponseBody
	asResponseStream
	asTrailers
	roles
)

type httpHandle struct {
	*exchange
	role role
}

func (e *exchange) newHandle(as role) httpHandle {
	e.handles++
	e.taken[as] = true
	return httpHandle{e, as}
}

// Drop implements Dropper.
func (r httpHandle) Drop(h *Host) error {
	if r.role == asRequestStream {
		r.writing = false
	}
	if r.role == asRequestBody && !r.finished {
		if r.finished = true; len(r.body) > 0 {
			r.fail("the tool dropped the request's body without finishing it")
		}
	}
	if r.handles--; r.handles > 0 {
		return nil
	}
	return h.release(r.held)
}

// Copy implements Copier. Start-up may send nothing, and what it began fails in every call.
func (r httpHandle) Copy() wit.Value {
	e := &exchange{taken: r.taken}
	e.fail("the request was made while the tool was starting, when nothing is granted")
	return e.newHandle(r.role)
}

func (e *exchange) hold(h *Host, bytes int64) error {
	err := h.hold(bytes, "an HTTP request and its response")
	if err == nil {
		e.held += bytes
	}
	return err
}

func (e *exchange) fail(message string) {
	if !e.ended {
		e.ended, e.failure = true, httpError("internal-error", wit.Some(message))
	}
}

func (e *exchange) write(h *Host, data []byte) error {
	if e.finished || e.ended {
		return io.EOF
	}
	if err := h.CheckMessage("the body of the tool's HTTP request", len(e.body)+len(data)); err != nil {
		return err
	}
	if err := e.hold(h, int64(len(data))); err != nil {
		return err
	}
	e.body = append(e.body, data...)
	return nil
}

func (e *exchange) read(h *Host, limit int) ([]byte, error) {
	data := e.response.Body[:min(limit, len(e.response.Body))]
	e.response.Body = e.response.Body[len(data):]
	return data, h.Guest.Charge(int64(len(data)))
}

// sendIfComplete sends the request if the guest has asked for that and finished the body.
func (e *exchange) sendIfComplete(h *Host) error {
	if e.ended || !e.handled || e.taken[asRequestBody] && !e.finished {
		return nil
	}
	return e.send(h)
}

// checkLength fails a request whose body is not as long as it declares.
func (e *exchange) checkLength() {
	for _, declared := range valuesOf(e.headers, "content-length") {
		if length, err := strconv.Atoi(string(declared.([]byte))); !e.ended && (err != nil || length != len(e.body)) {
			e.ended, e.failure = true, httpError("HTTP-request-body-size", wit.Some(uint64(len(e.body))))
		}
	}
}

func (e *exchange) send(h *Host) error {
	if e.checkLength(); e.ended {
		return nil
	}
	if err := h.CheckMessage("the head of the tool's HTTP request", int(sizeOf(e.headers...))); err != nil {
		return err
	}
	scheme := "https"
	if e.scheme.Payload != nil {
		scheme = caseText("scheme", e.scheme.Payload.(wit.Case))
	}
	authority, _ := e.authority.Payload.(string)
	path, _ := e.path.Payload.(string)
	request := Request{Method: caseText("method", e.method), URL: scheme + "://" + authority + cmp.Or(path, "/"), Headers: headersJSON(e.headers), Body: e.body}
	response, refusal, err := h.Send(request)
	switch {
	case err != nil:
		return err
	case refusal == nil:
		e.ended, e.response = true, response
		return e.hold(h, int64(len(response.Headers)+len(response.Body)))
	case refusal.Code == abi.Denied:
		e.ended, e.failure = true, httpError("HTTP-request-denied", nil)
	default:
		e.fail(refusal.Message)
	}
	return nil
}

// caseText spells a method or a scheme.
func caseText(typeName string, value wit.Case) string {
	if other, isOther := value.Payload.(string); isOther {
		return other
	}
	return strings.ToLower(httpTypes().Type(typeName).Fields[value.Index].Name)
}
