package wasip2

import (
	"maps"
	"strings"
	"sync"

	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

var httpTypes = sync.OnceValue(func() wit.Scope {
	return ioTypes.With("wasi:http/types", `
		resource fields; resource request-options; resource outgoing-request; resource outgoing-body;
		resource future-incoming-response; resource incoming-response; resource incoming-body; resource future-trailers;
		resource incoming-request; resource outgoing-response; resource response-outparam;
		variant method { get, head, post, put, delete, connect, options, trace, patch, other(string) }
		variant scheme { HTTP, HTTPS, other(string) }
		variant header-error { invalid-syntax, forbidden, immutable }
		record dns-error { rcode: option<string>, info-code: option<u16> }
		record tls-alert { alert-id: option<u8>, alert-message: option<string> }
		record field-size { field-name: option<string>, field-size: option<u32> }
		variant error-code {
			DNS-timeout, DNS-error(dns-error), destination-not-found, destination-unavailable, destination-IP-prohibited,
			destination-IP-unroutable, connection-refused, connection-terminated, connection-timeout, connection-read-timeout,
			connection-write-timeout, connection-limit-reached, TLS-protocol-error, TLS-certificate-error,
			TLS-alert-received(tls-alert), HTTP-request-denied, HTTP-request-length-required, HTTP-request-body-size(option<u64>),
			HTTP-request-method-invalid, HTTP-request-URI-invalid, HTTP-request-URI-too-long,
			HTTP-request-header-section-size(option<u32>), HTTP-request-header-size(option<field-size>),
			HTTP-request-trailer-section-size(option<u32>), HTTP-request-trailer-size(field-size), HTTP-response-incomplete,
			HTTP-response-header-section-size(option<u32>), HTTP-response-header-size(field-size),
			HTTP-response-body-size(option<u64>), HTTP-response-trailer-section-size(option<u32>),
			HTTP-response-trailer-size(field-size), HTTP-response-transfer-coding(option<string>),
			HTTP-response-content-coding(option<string>), HTTP-response-timeout, HTTP-upgrade-failed, HTTP-protocol-error,
			loop-detected, configuration-error, internal-error(option<string>) }`)
})

func httpError(name string, payload wit.Value) wit.Case {
	return httpTypes().Type("error-code").Case(name, payload)
}

func addHTTP(all map[string]Interface) {
	calls := Calls{
		"[constructor]outgoing-request(headers: fields) -> outgoing-request": newRequest,
		"outgoing-request.headers() -> fields": func(h *Host, args []wit.Value) (wit.Value, error) {
			return newFields(h, exchangeOf(args).headers, true)
		},
		"outgoing-request.body() -> result<outgoing-body>":                                                     takeOnce(asRequestBody),
		"outgoing-body.write() -> result<output-stream>":                                                       takeOnce(asRequestStream),
		"[static]outgoing-body.finish(this: outgoing-body, trailers: option<fields>) -> result<_, error-code>": finishRequest,

		"future-incoming-response.subscribe() -> pollable": func(_ *Host, args []wit.Value) (wit.Value, error) {
			return exchangeOf(args).newHandle(asFuture), nil
		},
		"future-incoming-response.get() -> option<result<result<incoming-response, error-code>>>": getResponse,
		"incoming-response.status() -> u16": func(_ *Host, args []wit.Value) (wit.Value, error) {
			return exchangeOf(args).response.Status, nil
		},
		"incoming-response.headers() -> fields": func(h *Host, args []wit.Value) (wit.Value, error) {
			return newFields(h, headerFields(exchangeOf(args).response.Headers), true)
		},
		"incoming-response.consume() -> result<incoming-body>": takeOnce(asResponseBody),
		"incoming-body.stream() -> result<input-stream>":       takeOnce(asResponseStream),
		"[static]incoming-body.finish(this: incoming-body) -> future-trailers": func(_ *Host, args []wit.Value) (wit.Value, error) {
			return httpHandle{exchangeOf(args), asTrailers}, nil
		},
		"future-trailers.subscribe() -> pollable":                                     always(alreadyDue),
		"future-trailers.get() -> option<result<result<option<fields>, error-code>>>": getTrailers,
		"http-error-code(err: borrow<error>) -> option<error-code>":                   always(none),
	}
	for _, more := range []Calls{fieldsCalls(), requestParts(), optionsCalls(), serverCalls()} {
		maps.Copy(calls, more)
	}
	all["wasi:http/types"] = Define(httpTypes(), calls)
	all["wasi:http/outgoing-handler"] = Define(httpTypes(), Calls{
		"handle(request: outgoing-request, options: option<request-options>) -> result<future-incoming-response, error-code>": handle,
	}, HTTPFunction)
}

func exchangeOf(args []wit.Value) *exchange { return args[0].(httpHandle).exchange }

func newRequest(h *Host, args []wit.Value) (wit.Value, error) {
	headers := args[0].(*fields)
	e := &exchange{headers: headers.entries, held: headers.size}
	return e.newHandle(asRequest), e.hold(h, exchangeOverhead)
}

func takeOnce(as role) call {
	return func(_ *Host, args []wit.Value) (wit.Value, error) {
		e := exchangeOf(args)
		if e.taken[as] {
			return failed, nil
		}
		e.writing = e.writing || as == asRequestStream
		return success(e.newHandle(as)), nil
	}
}

// requestParts has a getter and a setter for each part of the request line. The checks
// keep each part in its place. Whether the whole may be asked for is up to the grant.
func requestParts() Calls {
	calls := Calls{}
	add := func(name, valueType string, part func(*exchange) *wit.Case, valid func(string) bool) {
		calls["outgoing-request."+name+"() -> "+valueType] = func(_ *Host, args []wit.Value) (wit.Value, error) {
			return *part(exchangeOf(args)), nil
		}
		calls["outgoing-request.set-"+name+"("+name+": "+valueType+") -> result"] = func(h *Host, args []wit.Value) (wit.Value, error) {
			e := exchangeOf(args)
			text, hasText := textIn(args[1])
			if hasText && !valid(text) {
				return failed, nil
			}
			old, _ := textIn(*part(e))
			*part(e) = args[1].(wit.Case)
			return done, e.hold(h, int64(len(text)-len(old)))
		}
	}
	add("method", "method", func(e *exchange) *wit.Case { return &e.method }, isToken)
	add("scheme", "option<scheme>", func(e *exchange) *wit.Case { return &e.scheme }, isToken)
	add("authority", "option<string>", func(e *exchange) *wit.Case { return &e.authority }, func(authority string) bool {
		return !strings.ContainsAny(authority, "/?#\\ \t\r\n")
	})
	add("path-with-query", "option<string>", func(e *exchange) *wit.Case { return &e.path }, func(path string) bool {
		return (path == "" || path[0] == '/' || path[0] == '?') && !strings.ContainsAny(path, " \t\r\n")
	})
	return calls
}

// textIn finds the string at the bottom of nested variants.
func textIn(value wit.Value) (string, bool) {
	if inner, nested := value.(wit.Case); nested {
		return textIn(inner.Payload)
	}
	text, ok := value.(string)
	return text, ok
}

// handle makes the handle of the request that of its future response.
func handle(h *Host, args []wit.Value) (wit.Value, error) {
	request := args[0].(httpHandle)
	if request.authority.Payload == nil && !request.ended {
		return failure(httpError("HTTP-request-URI-invalid", nil)), request.Drop(h)
	}
	request.handled = true
	return success(httpHandle{request.exchange, asFuture}), request.sendIfComplete(h)
}

func finishRequest(h *Host, args []wit.Value) (wit.Value, error) {
	body := args[0].(httpHandle)
	if trailers, given := args[1].(wit.Case).Payload.(*fields); given {
		if len(trailers.entries) > 0 {
			body.fail("the request has trailers, which this host does not send")
		}
		if err := trailers.Drop(h); err != nil {
			return nil, err
		}
	}
	result := done
	if body.checkLength(); body.failure != nil {
		result = failure(body.failure)
	}
	body.finished = true
	if err := body.sendIfComplete(h); err != nil {
		return nil, err
	}
	return result, body.Drop(h)
}

func getResponse(h *Host, args []wit.Value) (wit.Value, error) {
	e := exchangeOf(args)
	switch err := e.sendIfComplete(h); {
	case err != nil:
		return nil, err
	case !e.ended:
		return none, nil
	case e.taken[asResponse]:
		return wit.Some(failed), nil
	case e.failure != nil:
		e.taken[asResponse] = true
		return wit.Some(success(failure(e.failure))), nil
	default:
		return wit.Some(success(success(e.newHandle(asResponse)))), nil
	}
}

// getTrailers never has any: the grant drops them.
func getTrailers(_ *Host, args []wit.Value) (wit.Value, error) {
	e := exchangeOf(args)
	if e.taken[asTrailers] {
		return wit.Some(failed), nil
	}
	e.taken[asTrailers] = true
	return wit.Some(success(success(none))), nil
}

// requestOptions keeps three time-outs, to no effect: the grant's and the call's apply.
// Refusing them would be exact, but common libraries then panic.
type requestOptions [3]wit.Case

// Copy implements Copier.
func (o *requestOptions) Copy() wit.Value { return new(*o) }

func optionsCalls() Calls {
	calls := Calls{"[constructor]request-options() -> request-options": func(*Host, []wit.Value) (wit.Value, error) { return &requestOptions{}, nil }}
	for n, name := range []string{"connect-timeout", "first-byte-timeout", "between-bytes-timeout"} {
		calls["request-options."+name+"() -> option<u64>"] = func(_ *Host, args []wit.Value) (wit.Value, error) {
			return args[0].(*requestOptions)[n], nil
		}
		calls["request-options.set-"+name+"(duration: option<u64>) -> result"] = func(_ *Host, args []wit.Value) (wit.Value, error) {
			args[0].(*requestOptions)[n] = args[1].(wit.Case)
			return done, nil
		}
	}
	return calls
}

// serverCalls is the half that answers requests, which JavaScript components import unasked.
func serverCalls() Calls {
	return Calls{
		"[constructor]outgoing-response(headers: fields) -> outgoing-response":                                     unsupported("outgoing-response"),
		"[static]response-outparam.set(param: response-outparam, response: result<outgoing-response, error-code>)": unsupported("response-outparam"),
	}.
		withUnreachable("response-outparam", "send-informational(status: u16, headers: fields) -> result<_, error-code>;").
		withUnreachable("outgoing-response", "status-code() -> u16; set-status-code(status-code: u16) -> result; headers() -> fields; body() -> result<outgoing-body>;").
		withUnreachable("incoming-request", `method() -> method; path-with-query() -> option<string>; scheme() -> option<scheme>;
			authority() -> option<string>; headers() -> fields; consume() -> result<incoming-body>;`)
}
