package pgpool

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"regexp"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// failure has no cause to unwrap, because the driver's errors hold the password
// in their fields. Their text is not safe either: a mistyped URL puts the
// password where a host, a database or a setting should be.
type failure struct {
	reason string
	// lasting says that only a change to the URL or the database will help.
	lasting bool
}

func (f *failure) Error() string { return f.reason }

// Lasting reports whether only a change to the URL or the database will mend an error.
func Lasting(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.lasting
}

// Use is what a database is for, in the words that its errors need.
type Use struct {
	// Name begins each error, as in "the PostgreSQL catalog".
	Name string
	// Needs ends an error about a table or a privilege, by saying what the user must have.
	Needs string
}

// Failure returns an error that may pass by itself.
func (u Use) Failure(reason string) error { return &failure{reason: u.Name + ": " + reason} }

// LastingFailure returns an error for which [Lasting] holds.
func (u Use) LastingFailure(reason string) error { return &failure{u.Name + ": " + reason, true} }

// Explain puts an error of the driver's into words of our own.
func (u Use) Explain(err error) error {
	reason := u.reasonFor(err)
	return &failure{u.Name + ": " + reason.Error(), Lasting(reason)}
}

// urlSettings are those that the driver names when it refuses their value.
var urlSettings = strings.Fields(`sslmode sslrootcert sslcertmode sslcert sslkey sslnegotiation connect_timeout
	target_session_attrs channel_binding require_auth pool_max_conns service port`)

func parseURL(url string) (*pgxpool.Config, error) {
	const (
		form     = "write postgres://USER:PASSWORD@HOST:PORT/DATABASE"
		escaping = ", and percent-encode any of @ / ? & = % and space within a part"
	)
	url = strings.TrimSpace(url)
	scheme, rest, _ := strings.Cut(url, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, &failure{"this is not a postgres:// URL; " + form, true}
	}
	// The driver would take the rest of such a password for a host, and look it up.
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && strings.ContainsAny(rest[:at], "@/?") {
		return nil, &failure{"the URL is ambiguous; " + form + escaping, true}
	}
	config, err := pgxpool.ParseConfig(url)
	if err == nil {
		// Without a host the driver turns to a local socket, where psql takes hostaddr.
		network, _ := pgconn.NetworkAddress(config.ConnConfig.Host, 0)
		if address := config.ConnConfig.RuntimeParams["hostaddr"]; network == "unix" && net.ParseIP(address) != nil && strings.Contains(url, "hostaddr=") {
			config, err = pgxpool.ParseConfig(url + "&host=" + address)
		}
	}
	if err == nil {
		return config, nil
	}
	if parsing, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		parsing.ConnString = ""
	}
	if strings.Contains(err.Error(), "failed to parse as URL") {
		return nil, &failure{"the URL is malformed; " + form + escaping, true}
	}
	for _, name := range urlSettings {
		if strings.Contains(err.Error(), name) {
			return nil, &failure{"the " + name + " in the URL or the environment is not valid; " + form + escaping, true}
		}
	}
	return nil, &failure{"a setting in the URL or the environment is not valid, or names a file that cannot be read", true}
}

func (u Use) reasonFor(err error) error {
	if own, ok := errors.AsType[*failure](err); ok {
		return own
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		if connecting {
			return explainLogin(loginCode(refusal))
		}
		// This is about our statement, in which nothing is from the URL.
		const badSchemaOrPrivilege, noSchema = "42", "3F000"
		if strings.HasPrefix(refusal.Code, badSchemaOrPrivilege) || refusal.Code == noSchema {
			return &failure{refusal.Message + "; " + u.Needs, true}
		}
		return &failure{reason: refusal.Error()}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return &failure{reason: "the server cannot be reached: " + errno.Error()}
	}
	switch {
	case errors.As(err, new(*net.DNSError)):
		return &failure{reason: "the server's name cannot be resolved"}
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return &failure{"the server's certificate is not trusted; check the host and sslrootcert", true}
	case pgconn.Timeout(err):
		return &failure{reason: "the server does not answer"}
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return &failure{reason: "the server closed the connection"}
	case connecting:
		return &failure{reason: "no connection could be made; check the host, the port and sslmode"}
	}
	return &failure{reason: err.Error()} // the pool is closed, or a column has another type
}

// poolerParameter stands for a refusal that only PgBouncer makes.
const poolerParameter = "parameter"

// loginCode is the SQLSTATE of a refusal. PgBouncer gives all of its own the code
// 08P01, so its words are turned into the code that PostgreSQL would have sent.
func loginCode(refusal *pgconn.PgError) string {
	if refusal.Code != "08P01" {
		return refusal.Code
	}
	for _, known := range [][2]string{
		{`^no such database|^database ".*" does not exist`, "3D000"},
		{`^unsupported (options )?startup parameter`, poolerParameter},
		{`^\S+ authentication failed|^no such user|^login rejected|^no pg_hba.conf entry|^role ".*" (does not exist|is not permitted)`, "28P01"},
		{`^permission denied for database`, "42501"},
		{`^no more connections allowed`, "53300"},
	} {
		if regexp.MustCompile(known[0]).MatchString(refusal.Message) {
			return known[1]
		}
	}
	return refusal.Code
}

func explainLogin(code string) error {
	switch code {
	case poolerParameter:
		return &failure{"PgBouncer refused a parameter of the URL, such as search_path or options; remove it, and set it with ALTER ROLE instead", true}
	case "08P01":
		return &failure{reason: "the server refused the connection with SQLSTATE 08P01; PgBouncer does so when it cannot reach PostgreSQL, and its log says why"}
	case "28000", "28P01":
		return &failure{"the server refused the login; check the user, the password and pg_hba.conf", true}
	case "3D000":
		return &failure{"the server has no database of that name", true}
	case "42501":
		return &failure{"the user may not connect to that database", true}
	case "42704", "42602", "22023":
		return &failure{"the server refused a parameter of the URL; check their spelling, and percent-encode any & in a value", true}
	case "53300":
		return &failure{reason: "the server has no connection to spare"}
	case "57P03":
		return &failure{reason: "the server is starting or stopping"}
	}
	return &failure{reason: "the server refused the connection with SQLSTATE " + code}
}
