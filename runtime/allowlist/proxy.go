package allowlist

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/elazarl/goproxy"
	"golang.org/x/net/http/httpproxy"
)

const (
	dialTimeout = 30 * time.Second
	// maxNoted bounds what a command can have kept and printed.
	maxNoted = 100
)

// Proxy is an HTTP proxy for one command. It never looks inside TLS.
type Proxy struct {
	http.Handler
	list List
	// upstream gives the user's own proxy for an address, or nil.
	upstream   func(*url.URL) (*url.URL, error)
	transports []*http.Transport

	mutex sync.Mutex
	// needed has the entries that the command needed, and whether the list had each.
	needed map[string]bool
}

// refusal is a host that is not listed.
type refusal string

func (r refusal) Error() string {
	return fmt.Sprintf("%s was refused. If it is needed, add this line under sandbox.allow_hosts: %s", string(r), Line(string(r)))
}

// NewProxy passes requests on through the user's own proxies, if there are any.
func NewProxy(list List, users httpproxy.Config) *Proxy {
	p := &Proxy{list: list, upstream: users.ProxyFunc(), needed: map[string]bool{}}
	direct := &http.Transport{DialContext: p.dial, DisableCompression: true}
	chained := &http.Transport{Proxy: func(r *http.Request) (*url.URL, error) { return p.upstream(r.URL) }, DisableCompression: true}
	server := goproxy.NewProxyHttpServer()
	server.Tr, server.Logger, server.KeepAcceptEncoding = direct, log.New(io.Discard, "", 0), true
	server.ConnectDialWithReq = p.tunnel
	// Tools try again after 502, often for minutes, but not after 403.
	server.ConnectionErrHandler = func(client io.Writer, ctx *goproxy.ProxyCtx, err error) {
		_ = answer(ctx.Req, err).Write(client) //nolint:bodyclose // Write closes it.
	}
	server.OnRequest().DoFunc(func(r *http.Request, ctx *goproxy.ProxyCtx) (*http.Request, *http.Response) {
		if through, _ := p.upstream(r.URL); through != nil {
			if err := p.admit(r.URL.Host); err != nil {
				return r, answer(r, err)
			}
			ctx.RoundTripper = goproxy.RoundTripperFunc(func(r *http.Request, _ *goproxy.ProxyCtx) (*http.Response, error) { return chained.RoundTrip(r) })
		}
		return r, nil
	})
	server.OnResponse().DoFunc(func(response *http.Response, ctx *goproxy.ProxyCtx) *http.Response {
		if response == nil {
			return answer(ctx.Req, ctx.Error)
		}
		return response
	})
	p.Handler, p.transports = server, []*http.Transport{direct, chained}
	return p
}

func answer(r *http.Request, err error) *http.Response {
	status := http.StatusBadGateway
	if refused, ok := errors.AsType[refusal](err); ok {
		status, err = http.StatusForbidden, refused
	}
	response := goproxy.NewResponse(r, goproxy.ContentTypeText, status, fmt.Sprintln("sandbox:", err))
	response.ProtoMajor, response.ProtoMinor = 1, 1
	return response
}

func (p *Proxy) tunnel(r *http.Request, network, target string) (net.Conn, error) {
	through, _ := p.upstream(&url.URL{Scheme: "https", Host: target}) // It never fails outside CGI.
	if through == nil {
		return p.dial(r.Context(), network, target)
	}
	if err := p.admit(target); err != nil {
		return nil, err
	}
	client := goproxy.NewProxyHttpServer()
	client.Tr = &http.Transport{}
	connect := client.NewConnectDialToProxyWithHandler(through.Scheme+"://"+through.Host, func(r *http.Request) {
		if password, _ := through.User.Password(); through.User != nil {
			r.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(through.User.Username()+":"+password)))
		}
	})
	if connect == nil {
		return nil, fmt.Errorf("HTTPS_PROXY is of the kind %s: sandbox.allow_hosts needs an http or https proxy", through.Scheme)
	}
	return connect(network, target)
}

// dial looks no name up that is not listed, and judges the address as it connects, so a name cannot change its answer in between.
func (p *Proxy) dial(ctx context.Context, network, target string) (net.Conn, error) {
	if err := p.admit(target); err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: dialTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		if address, err := netip.ParseAddrPort(resolved); err == nil && IsPublic(address.Addr()) {
			return nil
		}
		return p.admit(resolved)
	}}
	return dialer.DialContext(ctx, network, target)
}

// admit notes a host, and refuses it unless it is listed.
func (p *Proxy) admit(target string) error {
	asked, ok := parseEntry(target)
	if !ok || strings.ContainsAny(target, "*/") {
		return errors.New("that is not a host's name")
	}
	line := asked.name
	if address := asked.addresses.Addr(); address.IsValid() {
		line = address.String()
	}
	if asked.port == 0 {
		asked.port = 80 // Only plain HTTP comes without one.
	}
	if asked.port != 80 && asked.port != 443 {
		line = net.JoinHostPort(line, fmt.Sprint(asked.port))
	}
	listed := p.list.has(asked)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.needed) < maxNoted {
		p.needed[line] = listed
	}
	if !listed {
		return refusal(line)
	}
	return nil
}

// Finish returns the entries that the command needed, and a sentence for each that the list lacks.
func (p *Proxy) Finish() (needed, refusals []string) {
	for _, transport := range p.transports {
		transport.CloseIdleConnections()
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	needed = slices.Sorted(maps.Keys(p.needed))
	for _, line := range needed {
		if !p.needed[line] {
			refusals = append(refusals, refusal(line).Error())
		}
	}
	return needed, refusals
}
