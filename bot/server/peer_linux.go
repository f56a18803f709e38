package server

import (
	"bytes"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func peerHasTerminal(socket int) bool {
	peer, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return false
	}
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", peer.Pid))
	// After the program's name come the state, parent, group, session and terminal.
	const terminal = 4
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	return err == nil && len(fields) > terminal && string(fields[terminal]) != "0"
}
