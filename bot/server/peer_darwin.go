package server

import "golang.org/x/sys/unix"

func peerHasTerminal(socket int) bool {
	pid, err := unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	if err != nil {
		return false
	}
	const noDevice = -1
	process, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	return err == nil && process.Eproc.Tdev != noDevice
}
