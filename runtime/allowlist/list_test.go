package allowlist

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

func TestHas(t *testing.T) {
	list, err := Parse(" Registry.Test.\r", "*.cdn.test", "mirror.test:8443", "10.1.0.0/16", "[fd00::1]:80", "localhost:4873")
	if err != nil {
		t.Fatal(err)
	}
	for host, want := range map[string]bool{
		"registry.test": true, "REGISTRY.test.:8080": true, "a.registry.test": false, "registry.test.other.test": false,
		"a.cdn.test": true, "a.b.cdn.test:443": true, "cdn.test": false, "acdn.test": false,
		"mirror.test:8443": true, "mirror.test:443": false, "10.1.9.9:22": true, "[::ffff:10.1.9.9]:80": true, "10.2.0.1": false,
		"[fd00::1]:80": true, "[fd00::1]:81": false, "127.0.0.1:4873": true, "[::1]:4873": true, "127.0.0.1:80": false, "167837953": false,
	} {
		if list.Has(host) != want {
			t.Errorf("Has(%q) is not %v", host, want)
		}
	}
	if got := list.Loopback(); !slices.Equal(got, []string{"localhost:4873"}) {
		t.Errorf("the ports of this machine are %q", got)
	}
}

func TestWrongEntries(t *testing.T) {
	for _, entry := range []string{"", "*", "https://registry.test", "registry.test/npm", "me:made-up@registry.test", "a.*.test", "a.test:0", "a.test:http", "a.test b.test", "10.1.2", "fe80::1%eth0"} {
		if _, err := Parse("fine.test", entry); err == nil || !strings.Contains(err.Error(), "entry 2") || strings.Contains(err.Error(), "made-up") {
			t.Errorf("%q: %v", entry, err)
		}
	}
}

func TestIsPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true:  "198.51.100.7 2001:db8::1 64:ff9b::c633:6407",
		false: "127.0.0.2 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.0.1 169.254.7.7 100.64.0.1 224.0.0.1 :: ::1 fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if IsPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("IsPublic(%s) is not %v", address, want)
			}
		}
	}
}

// Whatever host a command asks for, the line that is offered for it is valid YAML, and admits it.
func FuzzOfferedLineAdmitsItsHost(f *testing.F) {
	for _, seed := range []string{"a.test:443", "A.test.:8080", "[::1]:80", "[fd00::]:443", "10.0.0.1:22", "null:80", "a\n- b:80", "*.test:80"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, target string) {
		refusing := &Proxy{needed: map[string]bool{}}
		if refusing.admit(target) == nil {
			t.Fatal("an empty list admitted it")
		}
		needed, _ := refusing.Finish()
		var pasted struct {
			Sandbox struct {
				Hosts []string `yaml:"allow_hosts"`
			}
		}
		if err := yaml.Unmarshal([]byte(Lines(needed)), &pasted); err != nil {
			t.Fatal(err)
		}
		list, err := Parse(pasted.Sandbox.Hosts...)
		if admitting := (&Proxy{list: list, needed: map[string]bool{}}); err != nil || needed != nil && admitting.admit(target) != nil {
			t.Errorf("%s does not admit it: %v", Lines(needed), err)
		}
	})
}
