package sandbox

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"sayso/scheduler/process"
)

// The bridge is the first program in a sandbox, and a copy of the caller's own executable. It offers
// the proxy and the allowed local ports on the sandbox's loopback, and then starts the command.
const (
	bridgePath  = Inside + "/bridge"
	proxyPath   = Inside + "/proxy.sock"
	innerPrefix = "SAYSO_INNER_"
)

func init() {
	if len(os.Args) > 2 && os.Args[0] == bridgePath {
		syscall.Exit(bridge(strings.Fields(os.Args[1]), os.Args[2:]))
	}
}

func localPorts(hosts Hosts) string {
	var local []string
	for _, host := range hosts {
		if host.local() && host.Port != 0 {
			local = append(local, host.String())
		}
	}
	return strings.Join(local, " ")
}

func bridge(local, argv []string) int {
	// Catching these gives the command its default handlers back, and leaves the bridge up while it ends.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	// A port under 1024 cannot be offered here, and is then reached only through the proxy.
	for _, target := range local {
		host, _ := parseHost(target)
		if listener, err := net.Listen("tcp", host.listenAddress()); err == nil {
			go relay(listener, target)
		}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return process.StartFailure(err)
	}
	go relay(listener, "")
	setEnvironment("http://" + listener.Addr().String())

	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return process.StartFailure(err)
	}
	return process.ExitCode(cmd.ProcessState.Sys().(syscall.WaitStatus))
}

func (h Host) listenAddress() string {
	if h.Name == "localhost" {
		return ":" + strconv.Itoa(int(h.Port)) // both families; the sandbox has only loopback
	}
	return h.String()
}

func setEnvironment(proxyURL string) {
	outer := os.Environ()
	os.Clearenv()
	for _, variable := range outer {
		if inner, ok := strings.CutPrefix(variable, innerPrefix); ok {
			name, value, _ := strings.Cut(inner, "=")
			os.Setenv(name, value)
		}
	}
	for name, value := range map[string]string{"http_proxy": proxyURL, "https_proxy": proxyURL, "no_proxy": "localhost,127.0.0.1,::1"} {
		os.Setenv(name, value)
		os.Setenv(strings.ToUpper(name), value)
	}
	os.Setenv("NODE_USE_ENV_PROXY", "1")
}

// relay joins each connection to the proxy, or through the proxy to target if there is one.
func relay(listener net.Listener, target string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			proxy, err := net.Dial("unix", proxyPath)
			if err != nil {
				return
			}
			defer proxy.Close()
			fromProxy := bufio.NewReader(proxy)
			if target == "" || tunnel(proxy, fromProxy, target) {
				splice(proxy, fromProxy, client)
			}
		}()
	}
}

func tunnel(proxy net.Conn, fromProxy *bufio.Reader, target string) bool {
	fmt.Fprintf(proxy, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\n\r\n", target)
	reply, err := http.ReadResponse(fromProxy, nil) //nolint:bodyclose // the body is the tunnel
	return err == nil && reply.StatusCode == http.StatusOK
}
