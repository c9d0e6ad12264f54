package httpgrant

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/capability"
	"github.com/wasmtool/wasmtool/internal/jsonscan"
	"github.com/wasmtool/wasmtool/internal/text"
)

// reply reads a response and writes it as the output of http.request.
func (g *Grant) reply(ctx context.Context, call *capability.Call, req *request, res *http.Response) ([]byte, error) {
	body, err := g.readBody(ctx, call, req, res)
	if err != nil {
		return nil, err
	}
	if g.redactor() != nil {
		call.Charge(scanFuel * int64(len(body)))
		if body, err = g.redactBody(ctx, req, res, body); err != nil {
			return nil, err
		}
	}
	out := make([]byte, 0, 512+len(body)+len(body)/3)
	out = strconv.AppendInt(append(out, `{"status":`...), int64(res.StatusCode), 10)
	if out, err = g.appendHeaders(ctx, append(out, `,"headers":{`...), res.Header); err != nil {
		return nil, g.failure(ctx, req, err)
	}
	if isText(body) {
		// Escapes can double a text, where base64 adds a third.
		asText := append(jsonscan.AppendString(append(out, `},"body":`...), string(body)), '}')
		if call.MaxReply <= 0 || int64(len(asText)) <= call.MaxReply {
			return asText, nil
		}
	}
	return append(base64.StdEncoding.AppendEncode(append(out, `},"bodyBase64":"`...), body), `"}`...), nil
}

func (g *Grant) readBody(ctx context.Context, call *capability.Call, req *request, res *http.Response) ([]byte, error) {
	if res.StatusCode == http.StatusSwitchingProtocols { // its body is the connection, which knows no deadline
		return nil, abi.Errorf(abi.Unavailable, "%s failed: the server switched to another protocol", req)
	}
	if req.method == "HEAD" || res.Body == http.NoBody {
		return nil, nil
	}
	limit, setting := g.maxResponse, "grants.http.maxResponse"
	if call.MaxReply > 0 && call.MaxReply < limit {
		limit, setting = call.MaxReply, "limits.message"
	}
	var body bytes.Buffer
	if res.ContentLength <= limit {
		body.Grow(int(min(max(res.ContentLength, 0), 1<<20)) + bytes.MinRead)
		_, err := body.ReadFrom(io.LimitReader(&budgetedBody{Reader: res.Body, call: call}, max(limit, limit+1)))
		call.Charge(int64(body.Len()))
		if errors.Is(err, abi.Busy) {
			return nil, err
		}
		if err != nil {
			return nil, g.failure(ctx, req, err)
		}
	}
	if max(res.ContentLength, int64(body.Len())) > limit {
		return nil, abi.Errorf(abi.TooLarge, "the response to %s is over the limit of %s; ask for less, or raise %s in the config", req, text.Size(limit), setting)
	}
	return body.Bytes(), nil
}

// budgetedBody counts a body against the host's memory budget as it arrives, since
// thousands of calls may be reading at once.
type budgetedBody struct {
	io.Reader
	call *capability.Call
	read int64
}

// bodyCopies is about how many times its size a body takes until it is a reply.
const bodyCopies = 4

func (b *budgetedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.read += int64(n); b.call.Reserve != nil {
		err = cmp.Or(b.call.Reserve(bodyCopies*b.read), err)
	}
	return n, err
}

func (g *Grant) redactBody(ctx context.Context, req *request, res *http.Response, body []byte) ([]byte, error) {
	if len(body) == 0 {
		return nil, nil
	}
	// The transport has undone a single gzip, and hidden the header that told of it.
	packed := slices.ContainsFunc(res.Header["Content-Encoding"], func(e string) bool { return e != "" && !strings.EqualFold(e, "identity") })
	if packed || res.Uncompressed && bytes.HasPrefix(body, []byte("\x1f\x8b\x08")) {
		return nil, abi.Errorf(abi.Unavailable, "the response to %s is compressed in a way that was not asked for, so it cannot be searched for secrets", req)
	}
	clean, err := g.redactor().redact(ctx, body)
	if err != nil {
		return nil, g.failure(ctx, req, err)
	}
	if len(clean) != len(body) && res.ContentLength >= 0 {
		res.Header.Set("Content-Length", strconv.Itoa(len(clean)))
	}
	return clean, nil
}

// appendHeaders writes names in lower case and in order, each with one string.
func (g *Grant) appendHeaders(ctx context.Context, out []byte, header http.Header) ([]byte, error) {
	start := len(out)
	written := make(map[string]bool, len(header))
	for _, key := range slices.Sorted(maps.Keys(header)) {
		name, separator := strings.ToLower(key), ", "
		if name == "set-cookie" {
			separator = "\n" // a cookie's date has a comma
		}
		cleanName, err := g.redactor().redact(ctx, []byte(name))
		if err != nil {
			return nil, err
		}
		value, err := g.redactor().redact(ctx, []byte(strings.Join(header[key], separator)))
		if err != nil {
			return nil, err
		}
		// Names with a space are not canonical, so two may differ only in case.
		if string(cleanName) != name || written[name] {
			continue
		}
		if written[name] = true; len(out) > start {
			out = append(out, ',')
		}
		out = jsonscan.AppendString(append(jsonscan.AppendString(out, name), ':'), string(value))
	}
	return out, nil
}

// isText is false too where JSON's escapes would take more room than base64.
func isText(body []byte) bool {
	controls := 0
	for _, c := range body {
		if c < ' ' && c != '\n' && c != '\r' && c != '\t' {
			controls++
		}
	}
	return controls <= len(body)/16 && utf8.Valid(body)
}
