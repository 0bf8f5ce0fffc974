// Package allowlist decides which hosts a command may reach, and is the proxy that holds it to them.
package allowlist

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"gh-factory/runtime/lazy"
)

// List is a parsed sandbox.allow_hosts. The zero value admits nothing.
type List struct {
	entries []entry
	// Open admits everything, for finding out what there is to list.
	Open bool
}

// entry has either a name, which may start with "*.", or addresses. A port of 0 is any.
type entry struct {
	name      string
	addresses netip.Prefix
	port      uint16
}

// ErrForm is what an entry has to look like.
var ErrForm = errors.New("a host without a scheme or path, such as registry.example.com, *.example.com, localhost:4873, 10.1.2.3 or 10.0.0.0/8")

const maxName = 253

var hostName = lazy.Regexp(`^([a-z0-9_][a-z0-9_-]*\.)*[a-z][a-z0-9-]*$`)

// Parse does not repeat a wrong entry, which may be an address with a password.
func Parse(entries ...string) (list List, _ error) {
	for i, text := range entries {
		parsed, ok := parseEntry(text)
		if !ok {
			return List{}, fmt.Errorf("entry %d must be %w", i+1, ErrForm)
		}
		list.entries = append(list.entries, parsed)
	}
	return list, nil
}

func parseEntry(text string) (e entry, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return entry{addresses: prefix.Masked()}, true
	}
	if host, digits, err := net.SplitHostPort(text); err == nil {
		port, err := strconv.ParseUint(digits, 10, 16)
		if err != nil || port == 0 {
			return e, false
		}
		text, e.port = host, uint16(port)
	}
	if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		e.addresses = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		return e, address.Zone() == ""
	}
	e.name = strings.TrimSuffix(text, ".")
	return e, len(e.name) <= maxName && hostName().MatchString(strings.TrimPrefix(e.name, "*."))
}

// Has reports whether the list names a host or an address, with or without a port.
func (l List) Has(host string) bool {
	asked, ok := parseEntry(host)
	return ok && l.has(asked)
}

func (l List) has(asked entry) bool {
	return l.Open || slices.ContainsFunc(l.entries, func(e entry) bool {
		if e.port != 0 && asked.port != 0 && e.port != asked.port {
			return false
		}
		if address := asked.addresses.Addr(); address.IsValid() {
			return e.addresses.Contains(address) || e.name == "localhost" && address.IsLoopback()
		}
		return e.name == asked.name || strings.HasPrefix(e.name, "*.") && strings.HasSuffix(asked.name, e.name[1:])
	})
}

// Loopback lists the entries that are a port of this machine. Many tools never use a proxy for those.
func (l List) Loopback() (services []string) {
	for _, e := range l.entries {
		host := e.name
		if address := e.addresses.Addr(); address.IsValid() {
			host = address.String()
		}
		if e.port != 0 && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, host) {
			services = append(services, net.JoinHostPort(host, strconv.Itoa(int(e.port))))
		}
	}
	return services
}

// IsPublic is false for loopback, private, link-local and carrier-grade addresses, also in the forms that IPv6 has for them.
func IsPublic(address netip.Addr) bool {
	if raw := address.As16(); netip.MustParsePrefix("64:ff9b::/96").Contains(address) {
		address = netip.AddrFrom4([4]byte(raw[12:]))
	}
	address = address.Unmap()
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!netip.MustParsePrefix("100.64.0.0/10").Contains(address) && !netip.MustParsePrefix("0.0.0.0/8").Contains(address)
}

// Lines writes hosts as the setting, ready to be pasted.
func Lines(hosts []string) string {
	lines := "sandbox:\n  allow_hosts:"
	if len(hosts) == 0 {
		return lines + " []"
	}
	for _, host := range hosts {
		lines += "\n    " + Line(host)
	}
	return lines
}

// Line writes one host as an item of the setting.
func Line(host string) string {
	if strings.ContainsAny(host, "*[") || strings.Contains(host, "::") || !strings.ContainsAny(host, ".:") {
		host = strconv.Quote(host)
	}
	return "- " + host
}
