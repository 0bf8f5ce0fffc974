//go:build linux || darwin

package sandbox

import (
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"gh-factory/runtime/testenv"
)

// serve answers every connection with "served", and returns the listener's port, if it has one.
func serve(t *testing.T, network, address string) string {
	t.Helper()
	listener, err := net.Listen(network, address)
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, "served")
			conn.Close()
		}
	}()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// freeFixedPort returns a port below the ephemeral range.
func freeFixedPort(t *testing.T) string {
	t.Helper()
	for port := 20000 + os.Getpid()%5000; port < 30000; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			listener.Close()
			return strconv.Itoa(port)
		}
	}
	t.Fatal("no port is free")
	return ""
}

func fetch(port string) string { return "cat </dev/tcp/127.0.0.1/" + port }

func python(t *testing.T, code string) string {
	return testenv.Program(t, "/usr/bin/python3", "apt-get install python3") + " -c " + quote("from socket import *\n"+code)
}

const ownListener = `server = create_server(("127.0.0.1", 0)); create_connection(server.getsockname())`

func TestOnlyServicesAreReachableOffline(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		listed, other := serve(t, "tcp", "127.0.0.1:0"), serve(t, "tcp", "127.0.0.1:"+freeFixedPort(t))
		f.Services = []string{listed, "127.0.0.1:" + listed}
		s := f.open()
		s.prints(fetch(listed)+";"+fetch(listed), "servedserved")
		if f.Mode != ModeSeatbelt {
			s.fails(fetch(other))
		}
		s.succeeds(python(t, ownListener))
		s.install().prints(fetch(listed)+";"+fetch(other), "servedserved")

		f.Network = true
		f.open().prints(fetch(other), "served")
	})
}

// On macOS, curl is told to use Secure Transport, as Cargo's git and Rust's native-tls do.
func TestInstallCanUseTLS(t *testing.T) {
	curl := testenv.Program(t, "/usr/bin/curl", "apt-get install curl")
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "served") }))
	defer server.Close()
	eachMode(t, func(_ *testing.T, f *fixture) {
		authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		f.setenv("CURL_CA_BUNDLE=" + f.write(f.home+"/authority.pem", string(authority)))
		get := curl + ` -sS --cacert "$CURL_CA_BUNDLE" ` + server.URL
		f.open().install().prints(get+"; CURL_SSL_BACKEND=secure-transport "+get, "servedserved")
	})
}

func TestHostUnixSocketsAreUnreachable(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		folder, err := os.MkdirTemp("/tmp", "agent")
		check(t, err)
		defer os.RemoveAll(folder)
		serve(t, "unix", folder+"/socket")
		connect := func(address string) string { return python(t, `socket(AF_UNIX).connect("`+address+`")`) }
		s := f.open()
		s.fails(connect(folder + "/socket"))
		s.install().fails(connect(folder + "/socket"))
		if f.Mode != ModeSeatbelt {
			serve(t, "unix", "@"+folder)
			s.fails(connect(`\0` + folder))
		}
		if landlockABI() >= abiScopes {
			s.install().fails(connect(`\0` + folder))
		}
		if f.Mode != ModeLandlock || landlockABI() >= abiUnixSockets {
			s.succeeds(python(t, `import os; path = os.environ["TMPDIR"] + "/" + "s" * 60
server = socket(AF_UNIX); server.bind(path); server.listen(); socket(AF_UNIX).connect(path)`))
		}
	})
}

func TestLandlockOnAnOlderKernelWithoutNamespaces(t *testing.T) {
	requireMode(t, ModeLandlock)
	if landlockABI() < abiTCP {
		testenv.Missing(t, "Landlock's TCP rules", "use Linux 6.7 or later")
	}
	f := newFixture(t, ModeLandlock)
	f.weaken = func(m *method) { m.LandlockABI, m.OwnNetwork, m.OwnRoot = abiTCP, false, false }
	listed := serve(t, "tcp", "127.0.0.1:"+freeFixedPort(t))
	other := serve(t, "tcp", "127.0.0.1:"+freeFixedPort(t))
	f.Services = []string{listed}
	s := f.open()
	s.prints(fetch(listed), "served")
	s.fails(fetch(other))
	s.succeeds(python(t, ownListener+"; socketpair()"))
	for _, refused := range []string{"socket(AF_UNIX)", "socketpair(AF_UNIX, SOCK_DGRAM)", "socket(AF_INET, SOCK_DGRAM)"} {
		s.fails(python(t, refused))
	}
	s.install().succeeds(python(t, "socket(AF_INET, SOCK_DGRAM)"))
	if gaps := strings.Join(s.Gaps(), "\n"); !strings.Contains(gaps, "ephemeral port") || !strings.Contains(gaps, "signal") {
		t.Errorf("the gaps leave something out:\n%s", gaps)
	}
}

func TestCheckService(t *testing.T) {
	for _, spec := range []string{"5432", "localhost:5432", "LocalHost:1", "127.0.0.1:65535", "[::1]:5432", " 6379\r"} {
		check(t, CheckService(spec))
	}
	for _, spec := range []string{"", "0", "65536", "-1", "+80", ":5432", "localhost", "db:5432", "::1:5432", "0.0.0.0:80", "tcp://localhost:80", "80-90"} {
		if err := CheckService(spec); err == nil || !strings.Contains(err.Error(), "localhost:5432") {
			t.Errorf("CheckService(%q) = %v, want an error with an example", spec, err)
		}
	}
}
