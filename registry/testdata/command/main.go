// Command command is a WASI command whose first argument says what it does.
package main

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"time"
	_ "time/tzdata"
)

func main() {
	args := os.Args[2:]
	switch os.Args[1] {
	case "show":
		stdin, _ := io.ReadAll(os.Stdin)
		fmt.Printf("%q %s", args, stdin)
	case "exit":
		status, _ := strconv.Atoi(args[0])
		fmt.Print(args[1])
		fmt.Fprint(os.Stderr, "last words")
		os.Exit(status)
	case "copy":
		for _, probe := range []string{"/etc/first", "/etc/second"} {
			_, _ = os.Stat(probe)
		}
		data, err := os.ReadFile(args[0])
		_, _ = os.Stat("/etc/last")
		check(err)
		check(os.WriteFile(args[1], data, 0o600))
		check(os.WriteFile("/tmp/binary", []byte{0xff}, 0o600))
	case "list":
		entries, err := os.ReadDir("/tmp")
		check(err)
		fmt.Print(entries)
	case "fill":
		file, err := os.Create("/tmp/full")
		for chunk := make([]byte, 1<<20); err == nil; {
			_, err = file.Write(chunk)
		}
		check(err)
	case "zone":
		zone, err := time.LoadLocation(args[0])
		check(err)
		fmt.Print(time.Unix(0, 0).In(zone).Format(time.Kitchen))
	}
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
