package toolchain

import (
	"runtime"
)

// installation is how one thing is installed on each system.
type installation struct{ what, linux, darwin, windows string }

func (i installation) missing() error {
	how := i.linux
	switch runtime.GOOS {
	case "darwin":
		how = i.darwin
	case "windows":
		how = i.windows
	}
	return &MissingError{What: i.what, Install: how}
}

const (
	rustup    = "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- --target " + rustTarget
	addTarget = "rustup target add " + rustTarget + "\nor, for conda's Rust: conda install -c conda-forge rust-std-" + rustTarget
	wasiSDK   = "unpack a release from https://github.com/WebAssembly/wasi-sdk, and set WASI_SDK_PATH to its folder"
)

var (
	installGo = installation{"Go",
		"conda install -c conda-forge go\nor take Go 1.26 or later from https://go.dev/dl",
		"brew install go", "winget install GoLang.Go"}
	installRust       = installation{"Rust", rustup, rustup, "winget install Rustlang.Rustup"}
	installRustTarget = installation{"Rust's target " + rustTarget, addTarget, addTarget, addTarget}
	installNode       = installation{"Node.js with npm",
		"conda install -c conda-forge nodejs\nor take Node.js 22 or later from https://nodejs.org",
		"brew install node", "winget install OpenJS.NodeJS.LTS"}
	installPython = installation{"Python 3.11 or later with venv",
		"sudo apt-get install python3-venv\nor: conda install -c conda-forge python",
		"brew install python", "winget install Python.Python.3.14"}
)

// installC names all the parts at once, since whoever lacks one often lacks more.
func installC(what, runtimePackage string) installation {
	debian := "sudo apt-get install clang lld wasi-libc " + runtimePackage
	return installation{what, debian + "\nor " + wasiSDK, wasiSDK, wasiSDK}
}
