// Command large links much of the standard library. It is checked and never run.
package main

import (
	"net/http"
	"os"
	"regexp"
	"text/template"
)

func main() {
	page := template.Must(template.New("").Parse(os.Args[1]))
	_ = page.Execute(os.Stdout, []any{regexp.MustCompile(os.Args[2]), http.DefaultClient, &http.Server{}})
}
