package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httputil"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/rogpeppe/go-internal/testscript"

	"gh-factory/runtime/testenv"
)

// TestDashboard's scripts have two more commands, which testdata/README.md describes.
func TestDashboard(t *testing.T) {
	t.Parallel()
	all := commands()
	all["browser"], all["request"] = plain(browser, 1, "VERB [ARG...]"), plain(request, 3, "STATUS METHOD URL [NAME:VALUE...]")
	testscript.Run(t, testscript.Params{Dir: "testdata/dashboard", Setup: setUp, Cmds: all, RequireUniqueNames: true})
}

// request follows no redirect, and prints the whole response.
func request(ts *testscript.TestScript, args []string) {
	req, err := http.NewRequestWithContext(worldOf(ts).t.Context(), args[1], args[2], nil)
	ts.Check(err)
	for _, header := range args[3:] {
		name, value, _ := strings.Cut(header, ":")
		if req.Header.Set(name, value); name == "Host" {
			req.Host = value
		}
	}
	response, err := (&http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: patience}).RoundTrip(req)
	ts.Check(err)
	defer response.Body.Close()
	response.TransferEncoding = nil // Chunks would cut the text.
	whole, err := httputil.DumpResponse(response, true)
	ts.Check(err)
	fmt.Fprint(ts.Stdout(), strings.ReplaceAll(string(whole), "\r\n", "\n"))
	wantStatus(ts, strconv.Itoa(response.StatusCode), args[0])
}

// tabOf starts Chromium at the first call. It can reach no host but 127.0.0.1.
func tabOf(ts *testscript.TestScript) context.Context {
	w := worldOf(ts)
	if w.tab == nil {
		allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
			chromedp.ExecPath(testenv.Program(w.t, "chromium", "install Debian's chromium")), chromedp.StartTimeout(patience),
			chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
			chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		)...)
		ts.Defer(stop)
		tab, closeTab := chromedp.NewContext(allocator)
		ts.Defer(closeTab)
		ts.Check(chromedp.Do(tab))
		w.tab = tab
	}
	return w.tab
}

func browser(ts *testscript.TestScript, args []string) {
	ctx, cancel := context.WithTimeout(tabOf(ts), patience)
	defer cancel()
	switch args[0] {
	case "visit":
		ts.Check(chromedp.Do(ctx, chromedp.Navigate(args[1])))
	case "click":
		_, err := chromedp.RunResponse(ctx, chromedp.Click(chromedp.CSS(args[1])))
		ts.Check(err)
	case "type":
		ts.Check(chromedp.Do(ctx, chromedp.KeyEvent(strings.NewReplacer("<Tab>", kb.Tab, "<Enter>", kb.Enter).Replace(args[1]))))
	case "until":
		eventually(ts, patience/2, func() string {
			if holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+args[1]+")")); !holds {
				return fmt.Sprintf("it does not hold (%v)", err)
			}
			return ""
		})
	case "do":
		_, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("{"+args[1]+"}; true"))
		ts.Check(err)
	case "text":
		text, err := chromedp.Run(ctx, chromedp.Evaluate[string](fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText ?? e.textContent).join("\n")`, args[1])))
		ts.Check(err)
		fmt.Fprintln(ts.Stdout(), text)
	case "screen":
		width, err := strconv.ParseInt(args[2], 10, 64)
		ts.Check(err)
		ts.Check(chromedp.Do(ctx, chromedp.EmulateViewport(width, 900)))
		_, err = chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: args[1]}}})
		ts.Check(err)
	case "screenshot":
		png, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), png, 0o600))
	default:
		ts.Fatalf("browser has no verb %s", args[0])
	}
}
