package sandbox

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"gh-factory/runtime/allowlist"
)

// serve answers a command on a loopback port, which is forwarded like a service's. It returns the port.
func (j *job) serve(handler http.Handler) (uint16, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, fmt.Errorf("listen for the sandbox's requests: %w", err)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
	port := listener.Addr().(*net.TCPAddr).AddrPort().Port()
	j.forward(service{"127.0.0.1", port})
	j.cleanups = append(j.cleanups, server.Close)
	return port, nil
}

func (j *job) forward(services ...service) {
	for _, s := range services {
		if !slices.Contains(j.Ports, s.port) {
			j.services, j.Ports = append(j.services, s), append(j.Ports, s.port)
		}
	}
}

// applyAllowlist takes a job's network away, and gives it a proxy in its place.
func (s *Sandbox) applyAllowlist(j *job, c Command, variables map[string]string) error {
	if !j.Network || s.options.AllowHosts == nil && !c.AnyHost {
		return nil
	}
	entries := slices.Clone(s.options.AllowHosts)
	for _, service := range s.services {
		entries = append(entries, fmt.Sprint("localhost:", service.port))
	}
	list, err := allowlist.Parse(entries...)
	if err != nil {
		return fmt.Errorf("sandbox.allow_hosts: %w", err)
	}
	local, err := parseServices(list.Loopback())
	if err != nil {
		return err
	}
	users := func(name string) string {
		return cmp.Or(s.host.variables[name], s.host.variables[strings.ToLower(name)])
	}
	list.Open, j.Network = c.AnyHost, false
	j.proxy = allowlist.NewProxy(list, httpproxy.Config{HTTPProxy: users("HTTP_PROXY"), HTTPSProxy: users("HTTPS_PROXY"), NoProxy: users("NO_PROXY")})
	j.forward(local...)
	port, err := j.serve(j.proxy)
	address, direct := fmt.Sprint("http://127.0.0.1:", port), "localhost,127.0.0.1,::1"
	if c.Install {
		direct = "" // It starts no server of its own, and a local registry that is refused should be named.
	}
	for name, value := range map[string]string{"HTTP_PROXY": address, "HTTPS_PROXY": address, "ALL_PROXY": address, "NO_PROXY": direct} {
		variables[name], variables[strings.ToLower(name)] = value, value
	}
	for name, text := range known().Proxy {
		variables[name] = strings.TrimSpace(strings.NewReplacer("$PORT", fmt.Sprint(port), "$"+name, variables[name]).Replace(text))
	}
	return err
}

// HoldsToHosts reports whether a command that ignores the proxy reaches no other machine.
func (s *Sandbox) HoldsToHosts() bool { return s.method.OwnNetwork || s.method.Mode == ModeSeatbelt }
