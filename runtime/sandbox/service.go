package sandbox

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const dialTimeout = 5 * time.Second

// service is a TCP port on the host's loopback interface.
type service struct {
	host string
	port uint16
}

// CheckService reports whether spec is a valid entry of sandbox.services:
// a port, alone or after localhost, 127.0.0.1 or [::1].
func CheckService(spec string) error {
	_, err := parseService(spec)
	return err
}

func parseService(spec string) (service, error) {
	address := strings.ToLower(strings.TrimSpace(spec))
	if !strings.Contains(address, ":") {
		address = "localhost:" + address
	}
	host, digits, _ := net.SplitHostPort(address) // Both are empty after an error.
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || port == 0 || !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, host) {
		return service{}, fmt.Errorf("%q is not a port on this machine: write a port from 1 to 65535, as in 5432, localhost:5432, 127.0.0.1:5432 or [::1]:5432", spec)
	}
	return service{host, uint16(port)}, nil
}

// parseServices returns one service for each port.
func parseServices(specs []string) ([]service, error) {
	var services []service
	for _, spec := range specs {
		parsed, err := parseService(spec)
		if err != nil {
			return nil, fmt.Errorf("sandbox.services: %w", err)
		}
		if i := slices.IndexFunc(services, func(s service) bool { return s.port == parsed.port }); i < 0 {
			services = append(services, parsed)
		} else if services[i].host != parsed.host {
			services[i].host = "localhost"
		}
	}
	return services, nil
}

// forward joins each connection that a listener inside the sandbox accepts to
// the host's service on the same port, until ctx ends.
func forward(ctx context.Context, listener net.Listener, services []service) {
	context.AfterFunc(ctx, func() { listener.Close() })
	inside, err := netip.ParseAddrPort(listener.Addr().String())
	i := slices.IndexFunc(services, func(s service) bool { return s.port == inside.Port() })
	if err != nil || i < 0 {
		return
	}
	address := net.JoinHostPort(services[i].host, strconv.Itoa(int(inside.Port())))
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go relay(ctx, client, address)
	}
}

func relay(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	// The command's end closes the client. The server may still be sent its last bytes.
	defer context.AfterFunc(ctx, func() {
		deadline := time.Now().Add(dialTimeout)
		_, _ = server.SetDeadline(deadline), client.SetDeadline(deadline)
	})()
	var directions sync.WaitGroup
	directions.Go(func() { copyThenClose(server, client) })
	copyThenClose(client, server)
	directions.Wait()
}

// copyThenClose passes on the end of one direction and leaves the other open.
func copyThenClose(to, from net.Conn) {
	_, _ = io.Copy(to, from) // The peers see a failure as a closed connection.
	if tcp, ok := to.(*net.TCPConn); ok {
		_ = tcp.CloseWrite()
	}
}
