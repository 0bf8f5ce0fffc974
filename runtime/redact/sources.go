package redact

import (
	"encoding/base64"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"gh-factory/runtime/lazy"
)

var (
	secretName = lazy.Regexp(`(?i)(?:token|secret|passw(?:or)?d|passphrase|credential|(?:api|access|private|auth)key|authident)s?(?:$|[_.-])|(?:^|[_.:-])(?:pass|pat|auth|authorization)$|[_.-](?:key|pwd)$`)
	// aboutSecret matches names such as TOKEN_FILE, whose value only describes a secret.
	aboutSecret = lazy.Regexp(`(?i)[_.-](?:file|path|dir|url|uri|endpoint|name|user|username|id|arn|type|env|helper|store|provider|scopes?)$|(?:public|cache|config|gpg|project)_key$`)
	pathOrURL   = lazy.Regexp(`^(?:~?/|\.\.?/|[A-Za-z]:[\\/]|[a-z]+://)`)
	number      = lazy.Regexp(`^[+-]?[\d.,_]+[a-z]{0,2}$`)
	urlPassword = lazy.Regexp(urlCredentials)
	urlToken    = lazy.Regexp(`https?://([\w.~%-]{16,}):?@`)
)

const quoted = `"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`

// settings capture a name and its value, in the syntaxes of package managers' files.
var settings = []*regexp.Regexp{
	regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([^\s=]+)[ \t]*=[ \t]*(` + quoted + `|.*)`), // .env, .npmrc, INI, TOML
	regexp.MustCompile(`([\w.-]+)["']?:[ \t]+(` + quoted + `|[^\s{\[]+)`),                       // YAML
	regexp.MustCompile(`([\w.-]+)"[ \t]*:?[ \t]*(` + quoted + `)`),                              // JSON, .yarnrc
	regexp.MustCompile(`(?i)(?:^|\s)(password)\s+(` + quoted + `|\S+)`),                         // .netrc
	regexp.MustCompile(`<([\w.-]+)>\s*(?:<!\[CDATA\[)?([^<]+?)(?:\]\]>)?\s*</`),                 // settings.xml
	regexp.MustCompile(`key="([\w.-]+)"\s+value=(` + quoted + `)`),                              // NuGet.Config
}

// EnvironmentSecrets picks from NAME=value pairs the values whose names say
// that they are secret, and passwords inside URLs. It leaves out paths, numbers
// and short plain words, since hiding those would mangle ordinary text.
func EnvironmentSecrets(environ []string) []string {
	var secrets []string
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if namesSecret(name) {
			secrets = append(secrets, value)
		}
		secrets = append(secrets, urlSecrets(value)...)
	}
	return worthHiding(secrets)
}

// FileSecrets picks the credentials from a file such as .npmrc, .netrc, .env,
// pip.conf, .pypirc or settings.xml, by the same rules as EnvironmentSecrets.
func FileSecrets(content []byte) []string {
	text := strings.TrimPrefix(string(content), "\ufeff")
	secrets := urlSecrets(text)
	for _, setting := range settings {
		for _, match := range setting.FindAllStringSubmatch(text, -1) {
			if name := strings.Trim(match[1], `"'`); namesSecret(name) {
				value := bareValue(match[2])
				secrets = append(secrets, value, html.UnescapeString(value), decodedPassword(name, value))
			}
		}
	}
	return worthHiding(secrets)
}

func namesSecret(name string) bool {
	return secretName().MatchString(name) && !aboutSecret().MatchString(name)
}

// bareValue takes off quotes, or else a trailing comment.
func bareValue(value string) string {
	value = strings.TrimSpace(value)
	if last := len(value) - 1; last > 0 && (value[0] == '"' || value[0] == '\'') && value[last] == value[0] {
		return value[1:last]
	}
	value, _, _ = strings.Cut(value, " #")
	value, _, _ = strings.Cut(value, " ;")
	return value
}

// decodedPassword reads the settings that npm and Docker keep in base64.
func decodedPassword(name, value string) string {
	decoded, err := base64.StdEncoding.DecodeString(value)
	switch {
	case err != nil:
		return ""
	case name == "_password" || strings.HasSuffix(name, ":_password"):
		return string(decoded)
	case strings.HasSuffix(name, "auth"):
		_, password, _ := strings.Cut(string(decoded), ":")
		return password
	default:
		return ""
	}
}

func urlSecrets(text string) []string {
	var secrets []string
	for _, match := range urlPassword().FindAllStringSubmatch(text, -1) {
		secrets = append(secrets, match[2])
		if plain, err := url.PathUnescape(match[2]); err == nil {
			secrets = append(secrets, plain)
		}
	}
	for _, match := range urlToken().FindAllStringSubmatch(text, -1) {
		if looksRandom(match[1]) {
			secrets = append(secrets, match[1])
		}
	}
	return secrets
}

func worthHiding(values []string) []string {
	var secrets []string
	for _, value := range values {
		value = strings.TrimSpace(value)
		// A base64 secret can start with a slash.
		isLocation := pathOrURL().MatchString(value) && (!looksRandom(value) || strings.ContainsAny(value, `.:-_\`))
		isReference := template().MatchString(value) && strings.ContainsAny(value[:1], "$%<") && !looksRandom(value)
		if len(value) < minSecretBytes || isLocation || isReference || number().MatchString(value) ||
			plainWord().MatchString(value) || slices.Contains(secrets, value) {
			continue
		}
		secrets = append(secrets, value)
	}
	return secrets
}
