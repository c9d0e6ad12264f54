package toolchain

func (b *build) compileGo() (string, error) {
	if !isOnPath("go") {
		return "", installGo.missing()
	}
	b.env = []string{"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0"}
	// A workspace that does not list the project would refuse to build it.
	if b.ask("go", "env", "GOWORK") != "" && b.ask("go", "list", "-find", ".") == "" {
		b.env = append(b.env, "GOWORK=off")
	}
	return b.moduleFile(), b.run("go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-buildid=", "-o", b.moduleFile(), ".")
}
