package pgtest

import (
	"os"
	"os/exec"
	"syscall"
)

// confine makes a command end with the test, even one that is killed. Under
// root, which PostgreSQL refuses, it gives the command and its folder to nobody.
func confine(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() != 0 {
		return nil
	}
	const nobody = 65534
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return os.Chown(cmd.Dir, nobody, nobody)
}
