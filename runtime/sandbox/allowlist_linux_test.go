package sandbox

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gh-factory/runtime/allowlist"
	"gh-factory/runtime/testenv"

	"golang.org/x/net/http/httpproxy"
)

// These addresses exist only in the test's own network, where one server answers on all of them.
const madeUpHosts = `127.0.0.1 localhost rebound.test
198.51.100.7 registry.test files.cdn.test other.test
10.1.2.3 internal.test
169.254.7.7 link.test
`

// inOwnNetwork reports whether this process has a network of its own. If not, it runs the test again in one that has.
func inOwnNetwork(t *testing.T) bool {
	t.Helper()
	const marker = "FACTORY_TEST_OWN_NETWORK"
	if os.Getenv(marker) != "" {
		return true
	}
	testenv.Program(t, "ip", "apt-get install iproute2")
	hosts := t.TempDir() + "/hosts"
	check(t, os.WriteFile(hosts, []byte(madeUpHosts), 0o600))
	const prepare = `mount --bind "$0" /etc/hosts && ip link set lo up && for address in 198.51.100.7 10.1.2.3 169.254.7.7; do ip address add $address dev lo; done && exec "$@"`
	again := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--net", "--mount", "sh", "-c", prepare, hosts, os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), marker+"=1")
	if output, err := again.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
		t.Errorf("%v:\n%s", err, output)
	}
	return false
}

func serveHTTP(t *testing.T, address string, handler http.Handler) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	check(t, err)
	server := &http.Server{Handler: handler}
	t.Cleanup(func() { server.Close() })
	go server.Serve(listener) //nolint:errcheck // It ends when it is closed.
}

func answerServed(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	_, _ = io.WriteString(w, "served")
}

// Each request goes once as plain HTTP, and once through a tunnel, as HTTPS does.
var curls = []string{"curl -fsSL ", "curl -fsSL --proxytunnel "}

func TestOnlyListedHostsAreReached(t *testing.T) {
	testenv.Program(t, "/usr/bin/curl", "apt-get install curl")
	if !inOwnNetwork(t) {
		return
	}
	for _, address := range []string{":80", ":8080", ":4873"} {
		serveHTTP(t, address, http.HandlerFunc(answerServed))
	}
	eachLinuxMode(t, func(t *testing.T, f *fixture) {
		f.AllowHosts = []string{"Registry.test", "*.cdn.test:80", "internal.test", "link.test", "rebound.test", "localhost:4873"}
		s := f.open().install()
		for _, curl := range curls {
			for _, address := range []string{"registry.test", "REGISTRY.test:8080", "files.cdn.test", "localhost:4873"} {
				s.prints(curl+"http://"+address, "served")
			}
			for address, line := range map[string]string{
				"other.test": "other.test", "files.cdn.test:8080": "files.cdn.test:8080", "registry.test/?to=http://other.test": "other.test",
				"198.51.100.7": "198.51.100.7", "internal.test": "10.1.2.3", "link.test": "169.254.7.7", "rebound.test": "127.0.0.1",
				"localhost:8080": "localhost:8080", "[::1]:8080": `"[::1]:8080"`, "[::ffff:10.1.2.3]": "10.1.2.3", "0.0.0.0": "0.0.0.0",
			} {
				if output := s.fails(curl + quote("http://"+address)); !strings.Contains(output, "403") || !strings.HasSuffix(output, "under sandbox.allow_hosts: - "+line+"\n") {
					t.Errorf("%s: got %s", address, output)
				}
			}
		}
		// There is no way around the proxy, except to a listed port of this machine.
		s.fails("curl -fsS --noproxy '*' http://198.51.100.7")
		s.fails("curl -fsS --noproxy '*' http://127.0.0.1:8080")
		s.prints("curl -fsS --noproxy '*' http://127.0.0.1:4873", "served")
		f.open().fails("curl -fsS http://registry.test")

		f.AllowHosts, f.Network = []string{"internal.test", "10.0.0.0/8"}, true
		s = f.open()
		s.prints("curl -fsS http://internal.test", "served")
		s.fails("curl -fsS http://registry.test")
		s.succeeds(python(t, ownListener))

		var reached []string
		s.command.AnyHost, s.command.Reached = true, func(hosts []string) { reached = hosts }
		s.prints("curl -fsS http://other.test:8080 http://link.test", "servedserved")
		if want := []string{"169.254.7.7", "link.test", "other.test:8080"}; !slices.Equal(reached, want) {
			t.Errorf("reached %q, want %q", reached, want)
		}

		f.AllowHosts = nil
		f.open().prints(`echo "$HTTPS_PROXY"; curl -fsS http://other.test`, "served")
	})
}

func TestTheUsersOwnProxyStaysInUse(t *testing.T) {
	testenv.Program(t, "/usr/bin/curl", "apt-get install curl")
	if !inOwnNetwork(t) {
		return
	}
	serveHTTP(t, ":80", http.HandlerFunc(answerServed))
	theirs := allowlist.NewProxy(allowlist.List{Open: true}, httpproxy.Config{})
	serveHTTP(t, "10.1.2.3:3128", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", r.Header.Get("Proxy-Authorization"))
		if _, password, _ := r.BasicAuth(); password != secret {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		theirs.ServeHTTP(w, r)
	}))
	f := newFixture(t, ModeAuto)
	address := fmt.Sprintf("http://me:%s@10.1.2.3:3128", secret)
	f.setenv("http_proxy="+address, "HTTPS_PROXY="+address)
	f.AllowHosts = []string{"registry.test", "files.cdn.test"}
	s := f.open().install()
	s.prints(curls[0]+"http://registry.test", "served")
	s.prints(curls[1]+"http://files.cdn.test", "served")
	for _, curl := range curls {
		s.fails(curl + "http://other.test")
	}
	s.findsNoSecret("env")
	if passed, _ := theirs.Finish(); !slices.Equal(passed, []string{"files.cdn.test", "registry.test"}) {
		t.Errorf("the user's proxy was asked for %q", passed)
	}
}
