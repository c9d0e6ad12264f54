package catalog

import tool "github.com/wasmtool/wasmtool/sdk/go"

var (
	search       = tool.HostFunc{Name: "catalog.search", Import: importSearch}
	get          = tool.HostFunc{Name: "catalog.get", Import: importGet}
	services     = tool.HostFunc{Name: "catalog.services", Import: importServices}
	match        = tool.HostFunc{Name: "catalog.match", Import: importMatch}
	listServices = tool.HostFunc{Name: "catalog.list_services", Import: importListServices}
)

// RawSearch is [Search] on JSON text. The result is valid until the handler returns.
func RawSearch(c *tool.Call, request []byte) ([]byte, error) { return search.Call(c, request) }

// RawGet is [Get] on JSON text. The result is valid until the handler returns.
func RawGet(c *tool.Call, request []byte) ([]byte, error) { return get.Call(c, request) }

// RawServices is [Services] on JSON text. The result is valid until the handler returns.
func RawServices(c *tool.Call, request []byte) ([]byte, error) { return services.Call(c, request) }

// RawMatch is [Match] on JSON text. The result is valid until the handler returns.
func RawMatch(c *tool.Call, request []byte) ([]byte, error) { return match.Call(c, request) }

// RawListServices is [ListServices] on JSON text. The result is valid until the handler returns.
func RawListServices(c *tool.Call, request []byte) ([]byte, error) {
	return listServices.Call(c, request)
}
