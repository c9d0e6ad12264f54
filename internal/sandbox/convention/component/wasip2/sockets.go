package wasip2

import (
	"strings"

	"github.com/wasmtool/wasmtool/abi"
	"github.com/wasmtool/wasmtool/internal/sandbox/wit"
)

// network is the handle with which a guest would open sockets.
type network struct{}

// addSockets lets a component that imports sockets link, as every Python one does. None
// can be made, so the methods of sockets are never reached.
func addSockets(all map[string]Interface) {
	types := ioTypes.With("wasi:sockets/network", `
		resource network;
		enum error-code {
			unknown, access-denied, not-supported, invalid-argument, out-of-memory, timeout, concurrency-conflict,
			not-in-progress, would-block, invalid-state, new-socket-limit, address-not-bindable, address-in-use,
			remote-unreachable, connection-refused, connection-reset, connection-aborted, datagram-too-large,
			name-unresolvable, temporary-resolver-failure, permanent-resolver-failure }
		enum family { ipv4, ipv6 }
		type v4 = tuple<u8, u8, u8, u8>;
		type v6 = tuple<u16, u16, u16, u16, u16, u16, u16, u16>;
		variant ip-address { ipv4(v4), ipv6(v6) }
		record endpoint4 { port: u16, address: v4 }
		record endpoint6 { port: u16, flow-info: u32, address: v6, scope-id: u32 }
		variant endpoint { ipv4(endpoint4), ipv6(endpoint6) }
		type status = result<_, error-code>;`).
		With("wasi:sockets/ip-name-lookup", "resource resolve-address-stream;").
		With("wasi:sockets/tcp", "resource tcp-socket; enum shutdown-type { receive, send, both }").
		With("wasi:sockets/udp", `
			resource udp-socket; resource incoming-datagram-stream; resource outgoing-datagram-stream;
			record incoming-datagram { data: list<u8>, remote-address: endpoint }
			record outgoing-datagram { data: list<u8>, remote-address: option<endpoint> }`)
	refuse := func(h *Host, _ []wit.Value) (wit.Value, error) {
		return failure(types.Type("error-code").Case("access-denied", nil)),
			h.process().Refuse("the tool asked for a socket or a name look-up, which no grant allows; it can use wasi:http, with --allow http=HOST or grants.http in the config")
	}
	common := `start-bind(network: borrow<network>, local-address: endpoint) -> status; finish-bind() -> status;
		local-address() -> result<endpoint, error-code>; remote-address() -> result<endpoint, error-code>;
		address-family() -> family; subscribe() -> pollable;` + socketOptions("u64", "receive-buffer-size", "send-buffer-size")
	for name, calls := range map[string]Calls{
		"network":           {"network-error-code(err: borrow<error>) -> option<error-code>": always(none)},
		"instance-network":  {"instance-network() -> network": always(network{})},
		"tcp-create-socket": {"create-tcp-socket(address-family: family) -> result<tcp-socket, error-code>": refuse},
		"udp-create-socket": {"create-udp-socket(address-family: family) -> result<udp-socket, error-code>": refuse},
		"ip-name-lookup": Calls{"resolve-addresses(network: borrow<network>, name: string) -> result<resolve-address-stream, error-code>": refuse}.
			withUnreachable("resolve-address-stream", "resolve-next-address() -> result<option<ip-address>, error-code>; subscribe() -> pollable;"),
		"tcp": Calls{}.withUnreachable("tcp-socket", common+`
			start-connect(network: borrow<network>, remote-address: endpoint) -> status;
			finish-connect() -> result<tuple<input-stream, output-stream>, error-code>;
			start-listen() -> status; finish-listen() -> status; is-listening() -> bool;
			accept() -> result<tuple<tcp-socket, input-stream, output-stream>, error-code>;
			set-listen-backlog-size(value: u64) -> status; shutdown(shutdown-type: shutdown-type) -> status;`+
			socketOptions("bool", "keep-alive-enabled")+socketOptions("u64", "keep-alive-idle-time", "keep-alive-interval")+
			socketOptions("u32", "keep-alive-count")+socketOptions("u8", "hop-limit")),
		"udp": Calls{}.withUnreachable("udp-socket", common+socketOptions("u8", "unicast-hop-limit")+
			"stream(remote-address: option<endpoint>) -> result<tuple<incoming-datagram-stream, outgoing-datagram-stream>, error-code>;").
			withUnreachable("incoming-datagram-stream", "receive(max-results: u64) -> result<list<incoming-datagram>, error-code>; subscribe() -> pollable;").
			withUnreachable("outgoing-datagram-stream", `check-send() -> result<u64, error-code>; subscribe() -> pollable;
				send(datagrams: list<outgoing-datagram>) -> result<u64, error-code>;`),
	} {
		all["wasi:sockets/"+name] = Define(types, calls)
	}
}

// socketOptions declares a getter and a setter for each name.
func socketOptions(valueType string, names ...string) (declarations string) {
	for _, name := range names {
		declarations += name + "() -> result<" + valueType + ", error-code>; set-" + name + "(value: " + valueType + ") -> status;"
	}
	return declarations
}

// withUnreachable adds the methods of a resource that no guest can get. Each ends in a semicolon.
func (c Calls) withUnreachable(resource, methods string) Calls {
	for method := range strings.SplitSeq(strings.TrimSuffix(methods, ";"), ";") {
		c[resource+"."+strings.TrimSpace(method)] = unsupported(resource)
	}
	return c
}

func unsupported(resource string) call {
	return func(*Host, []wit.Value) (wit.Value, error) {
		return nil, abi.Errorf(abi.Trap, "the tool used WASI's %s, which this host does not have", resource)
	}
}
