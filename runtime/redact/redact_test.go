package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"sync"
	"testing"
)

const madeUp = `p@ss w/rd+"Zq9"<&>7`

// noise is n characters that look generated. Tokens are put together at run
// time, so that no scanner takes this file for a leak.
func noise(n int) string { return strings.Repeat("aZ3kQ9mB7x", n/10+1)[:n] }

func privateKey(lineEnd string) string {
	lines := []string{"-----BEGIN RSA " + "PRIVATE KEY-----", "MII" + noise(61), noise(64), noise(10) + "==", "-----END RSA PRIVATE KEY-----", ""}
	return strings.Join(lines, lineEnd)
}

func TestKnownValueInEveryEncoding(t *testing.T) {
	r := New(madeUp, "abc", "")
	quoted, _ := json.Marshal(madeUp)
	for text, want := range map[string]string{
		"a " + madeUp + " b":                  "a [REDACTED] b",
		"?key=" + url.QueryEscape(madeUp):     "?key=[REDACTED]",
		"/" + url.PathEscape(madeUp) + "/x":   "/[REDACTED]/x",
		string(quoted):                        `"[REDACTED]"`,
		`p@ss w/rd+\"Zq9\"<&>7`:               "[REDACTED]",
		"abc is too short to be worth hiding": "abc is too short to be worth hiding",
	} {
		if got := r.String(text); got != want {
			t.Errorf("String(%q) = %q, want %q", text, got, want)
		}
	}
	for _, user := range []string{"", "a:", "ab:", "abc:"} {
		encoded := base64.StdEncoding.EncodeToString([]byte(user + madeUp + "\n"))
		if got := r.String(encoded); !strings.Contains(got, Marker) || len(got)-len(Marker) > 10 {
			t.Errorf("base64 after %q became %q", user, got)
		}
	}
}

func TestOverlappingValuesLeaveNoPart(t *testing.T) {
	if got := New("first-shared", "shared-second").String("<first-shared-second>"); got != "<[REDACTED]>" {
		t.Errorf("got %q", got)
	}
}

func TestValueOfSeveralLinesKeepsLineCount(t *testing.T) {
	if got := New("line one\nline two\n").String("a line one\r\nline two b\r\n"); got != "a [REDACTED]\r\n b\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestShapes(t *testing.T) {
	r := New()
	for _, c := range []struct{ before, secret, after, kind string }{
		{"token=", "ghp_" + noise(36), "", "GitHub token"},
		{"", "github_pat_" + noise(22) + "_" + noise(59), "\n", "GitHub token"},
		{"", "ghs_123_eyJ" + noise(30) + "." + noise(30) + "." + noise(30), ".", "GitHub token"},
		{`"a\n`, "AKIA" + strings.ToUpper(noise(16)), `"`, "AWS access key"},
		{"aws_secret_access_key = ", noise(40), "\r\n", "AWS secret key"},
		{"", "npm_" + noise(36), "", "npm token"},
		{"", "pypi-AgE" + noise(80), "", "PyPI token"},
		{"", "xoxb-1234567-" + noise(30), "", "Slack token"},
		{"https://hooks.slack.com/services/T12/B34/", noise(24), "", "Slack webhook"},
		{"\x1b[31m", "sk-proj-" + noise(60), "\x1b[0m", "OpenAI key"},
		{"", "sk-ant-api03-" + noise(90), "", "Anthropic key"},
		{"?key=", "AIza" + noise(35), "&q=1", "Google API key"},
		{"", "GOCSPX-" + noise(28), "", "Google OAuth secret"},
		{"", "sk_live_" + noise(24), "", "Stripe key"},
		{"  ", "MIIEvQIBADAN" + noise(52), "\n", "private key"},
		{"postgres://app:", noise(16), "@db.acme.io/app", "password in a URL"},
		{"https://me@corp.example:", noise(16), "@git.acme.io/a", "password in a URL"},
		{"http://app:", noise(16), "@127.0.0.1:80", ""},
		{"> Authorization: Bearer ", noise(24), "\n", ""},
		{`{"authorization": "Basic `, noise(24), `"}`, ""},
	} {
		text := c.before + c.secret + c.after
		if got := r.String(text); got != c.before+Marker+c.after || r.String(got) != got {
			t.Errorf("String(%q) = %q", text, got)
		}
		if kind, found := r.Find(text); kind != c.kind || found != (c.kind != "") {
			t.Errorf("Find(%q) = %q, %v, want %q", text, kind, found, c.kind)
		}
	}
}

func TestPrivateKeyKeepsWhatSurroundsIt(t *testing.T) {
	for _, lineEnd := range []string{"\n", "\r\n", `\n`, "\n+", "\n    ", "\\n\" +\n\t\""} {
		key := privateKey(lineEnd)
		want := strings.Join([]string{key[:31], Marker, Marker, Marker, "-----END RSA PRIVATE KEY-----", ""}, lineEnd)
		if got := New().String(key); got != want {
			t.Errorf("with line end %q: got %q", lineEnd, got)
		}
		if kind, _ := New().Find(key); kind != "private key" {
			t.Errorf("with line end %q: found %q", lineEnd, kind)
		}
	}
	if got := New().String(privateKey("\n")[:96]); strings.Contains(got, "MII") {
		t.Errorf("a key without its footer shows: %q", got)
	}
}

func TestOrdinaryCodeIsLeftAlone(t *testing.T) {
	r := New()
	for _, text := range []string{
		`req.Header.Set("Authorization", "Bearer "+token)`,
		`headers = {"Authorization": f"Bearer {access_token}"}`,
		`curl -H "Authorization: Bearer $GITHUB_TOKEN" -H "Authorization: token YOUR_ACCESS_TOKEN"`,
		`{"Authorization": "Bearer valid-token-123"}`,
		"postgres://user:pass@localhost/db postgres://postgres:postgres@db:5432 amqp://guest:guest@mq.acme.io",
		"mysql://root:password123@127.0.0.1 https://user:${PASSWORD}@git.acme.io https://me:<password>@acme.io",
		`fmt.Sprintf("https://%s:%s@%s", user, password, host)`,
		"http://localhost:8080/@scope/pkg ssh://git@github.com:22/a/b",
		"AKIAIOSFODNN7EXAMPLE aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
		"ghp_" + strings.Repeat("x", 36) + " npm_config_registry github_pat_prefix",
		`<div class="sk-fading-circle-with-a-very-long-class-name"> task-` + noise(40),
		"if strings.HasPrefix(pem, \"-----BEGIN RSA PRIVATE KEY-----\") {\n\treturn parsePrivateKeyFromTheGivenEncodedBlockOrFail(pem)\n}",
		"-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
		"-----BEGIN CERTIFICATE-----\nMII" + noise(61) + "\n-----END CERTIFICATE-----",
		`"integrity": "sha512-` + noise(86) + `==", password = os.environ["PASSWORD"]`,
	} {
		if kind, found := r.Find(text); found || r.String(text) != text {
			t.Errorf("%q became %q, found %q", text, r.String(text), kind)
		}
	}
}

func TestJSON(t *testing.T) {
	r := New("made-up-value", "12345678")
	for doc, want := range map[string]string{
		`{"z": "a \"made\u002dup-value\"\n", "a": [12345678, "\u00e9\\"]}`: `{"z": "a \"[REDACTED]\"\n", "a": [12345678, "\u00e9\\"]}`,
		`{"Authorization":"Bearer ` + noise(24) + `"}`:                     `{"Authorization":"Bearer [REDACTED]"}`,
		`{"made-up-value":""}`:   `{"[REDACTED]":""}`,
		`{"cut": "made-up-value`: `{"cut": "[REDACTED]`,
	} {
		if got := string(r.JSON([]byte(doc))); got != want {
			t.Errorf("JSON(%s) = %s, want %s", doc, got, want)
		}
	}
}

func TestAddWhileRedacting(t *testing.T) {
	r := New()
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			secret := strings.Repeat(string(rune('a'+i)), 9)
			r.Add(secret)
			if kind, _ := r.Find(secret); kind != "known secret" {
				t.Errorf("found %q in %q", kind, secret)
			}
		})
	}
	group.Wait()
}
