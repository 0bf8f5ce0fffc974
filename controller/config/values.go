package config

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"gh-factory/runtime/allowlist"
	"gh-factory/runtime/lazy"
	"gh-factory/runtime/sandbox"
)

// parser reads one value. Its error continues a sentence that starts with the key.
type parser[T any] func(*yaml.Node) (T, error)

// itemError points at the line of one item of a list.
type itemError struct {
	error
	item *yaml.Node
}

func mustBe(wanted string, node *yaml.Node) error {
	switch {
	case isNull(node):
		return fmt.Errorf("has no value: give it %s, or remove it", wanted)
	case node.Kind == yaml.MappingNode:
		return fmt.Errorf("must be %s, not a mapping", wanted)
	case node.Kind == yaml.SequenceNode:
		return fmt.Errorf("must be %s, not a list", wanted)
	}
	return fmt.Errorf("must be %s, not %q", wanted, shorten(node.Value))
}

func shorten(value string) string {
	const most = 80
	if runes := []rune(value); len(runes) > most {
		return string(runes[:most]) + "..."
	}
	return value
}

func isNull(node *yaml.Node) bool {
	return node.ShortTag() == "!!null"
}

// text takes any scalar as it is written, so the command true stays a command.
func text(node *yaml.Node) (string, error) {
	if node.Kind == yaml.MappingNode {
		return "", fmt.Errorf(`%w: put quotes around text that holds ": " or starts with "{"`, mustBe("text", node))
	}
	if isNull(node) || strings.TrimSpace(node.Value) == "" || strings.ContainsRune(node.Value, 0) {
		return "", mustBe("some text", node)
	}
	return node.Value, nil
}

func template[T ~string](parse func(string) (T, error)) parser[string] {
	return func(node *yaml.Node) (string, error) {
		written, err := text(node)
		if err != nil {
			return "", err
		}
		parsed, err := parse(written)
		return string(parsed), err
	}
}

func word(node *yaml.Node) (string, error) {
	value := strings.TrimSpace(node.Value)
	odd := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	if isNull(node) || value == "" || strings.ContainsFunc(value, odd) {
		return "", mustBe("a name without spaces", node)
	}
	return value, nil
}

var ownNamePattern = lazy.Regexp(`^[a-z][a-z0-9_-]{0,23}$`)

// ownName is one that the user gives to a provider or a server. It becomes part of a key, and of a tool's name.
func ownName(node *yaml.Node) (string, error) {
	name := strings.ToLower(strings.TrimSpace(node.Value))
	if isNull(node) || !ownNamePattern().MatchString(name) {
		return "", mustBe("up to 24 letters, digits, - and _, with a letter first", node)
	}
	return name, nil
}

func oneOf(values ...string) parser[string] {
	return func(node *yaml.Node) (string, error) {
		for _, value := range values {
			if strings.EqualFold(value, strings.TrimSpace(node.Value)) {
				return value, nil
			}
		}
		return "", mustBe("one of "+strings.Join(values, ", "), node)
	}
}

func boolean(node *yaml.Node) (bool, error) {
	switch strings.ToLower(node.Value) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, mustBe("true or false", node)
}

func amount(node *yaml.Node) (float64, error) {
	value, err := strconv.ParseFloat(node.Value, 64)
	if err != nil || value <= 0 || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, mustBe("a number above 0, such as 20 or 2.5", node)
	}
	return value, nil
}

func count[N int | int64](node *yaml.Node) (N, error) {
	value, err := amount(node)
	if err != nil || value != math.Trunc(value) || value >= math.MaxInt64 {
		return 0, mustBe("a whole number above 0, such as 5000000", node)
	}
	return N(value), nil
}

func duration(node *yaml.Node) (Duration, error) {
	var value Duration
	if err := value.UnmarshalText([]byte(node.Value)); err != nil || value <= 0 {
		return 0, mustBe("a time above 0 with its unit, such as 90s, 15m or 1h30m", node)
	}
	return value, nil
}

var variablePattern = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

// variableName does not repeat a wrong value, which may well be the secret itself.
func variableName(node *yaml.Node) (string, error) {
	if isNull(node) || !variablePattern().MatchString(node.Value) {
		return "", errors.New(`must be the name of an environment variable, such as MY_KEY, without "$" or a value`)
	}
	return node.Value, nil
}

// webAddress does not repeat a wrong value, which may hold a password.
func webAddress(node *yaml.Node) (string, error) {
	address, err := url.Parse(node.Value)
	if err != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https" {
		return "", errors.New("must be an http:// or https:// address without a user or password")
	}
	return node.Value, nil
}

var pinnedToCommit = lazy.Regexp(`^https?://[^/]+/([^?#]*/)?([0-9a-f]{40}|[0-9a-f]{64})(/[^?#]*)?$`)

func pinnedAddress(node *yaml.Node) (string, error) {
	address, err := webAddress(node)
	if err == nil && !pinnedToCommit().MatchString(address) {
		return "", errors.New("must have a commit's whole hash in its path, so that its text cannot change")
	}
	return address, err
}

func service(node *yaml.Node) (string, error) {
	if sandbox.CheckService(node.Value) != nil {
		return "", mustBe("a port from 1 to 65535 on this machine, such as 5432 or localhost:5432", node)
	}
	return node.Value, nil
}

// host does not repeat a wrong value, which may be an address with a password.
func host(node *yaml.Node) (string, error) {
	if _, err := allowlist.Parse(node.Value); err != nil || isNull(node) {
		return "", fmt.Errorf("must be %w", allowlist.ErrForm)
	}
	return strings.TrimSpace(node.Value), nil
}

// sizeFrom refuses a comma, which some read as a decimal point and the library drops.
func sizeFrom(least Size) parser[Size] {
	return func(node *yaml.Node) (Size, error) {
		size := Size(strings.TrimSpace(node.Value))
		if size.Bytes() < least.Bytes() || size.Bytes() > math.MaxInt64 || strings.Contains(node.Value, ",") {
			return "", mustBe(fmt.Sprintf("a size of at least %s with its unit, such as 4GiB, 1.5GB or 512MiB", least), node)
		}
		return size, nil
	}
}

// processes leaves room for the sandbox's own threads, and stays within what Linux can count.
func processes(node *yaml.Node) (int, error) {
	number, err := count[int](node)
	if err != nil || number < 32 || number > 1<<22 {
		return 0, mustBe("a whole number from 32 to 4194304, such as 1024", node)
	}
	return number, nil
}

func hiddenPath(node *yaml.Node) (string, error) {
	pattern := strings.TrimSpace(node.Value)
	inside := strings.TrimPrefix(pattern, "/")
	if isNull(node) || !filepath.IsLocal(inside) || filepath.Clean(inside) == "." || strings.ContainsAny(pattern[:1], "!~") || strings.Contains(pattern, `\`) || !doublestar.ValidatePattern(pattern) {
		return "", mustBe(`a path or a pattern inside the repository, with forward slashes and no "!", such as secrets/ or "*.pem"`, node)
	}
	return pattern, nil
}

// addedTo keeps what earlier layers have listed.
func addedTo(earlier *[]string, parse parser[[]string]) parser[[]string] {
	return func(node *yaml.Node) ([]string, error) {
		more, err := parse(node)
		return slices.Concat(*earlier, slices.DeleteFunc(more, func(value string) bool { return slices.Contains(*earlier, value) })), err
	}
}

func localPath(node *yaml.Node) (string, error) {
	if isNull(node) || !filepath.IsLocal(node.Value) || strings.HasPrefix(node.Value, "~/") {
		return "", mustBe("a path inside the repository, relative to its root", node)
	}
	return node.Value, nil
}

func pathPattern(node *yaml.Node) (string, error) {
	if _, err := localPath(node); err != nil || !doublestar.ValidatePattern(node.Value) {
		return "", mustBe("a path or a pattern inside the repository, such as reports/**/*.xml", node)
	}
	return filepath.ToSlash(filepath.Clean(node.Value)), nil
}

// listOf also takes a single value for a list of one. The result is never nil.
func listOf(parse parser[string]) parser[[]string] {
	return func(node *yaml.Node) ([]string, error) {
		items := node.Content
		if node.Kind != yaml.SequenceNode {
			// "verify: false" more likely means no checks than the command false.
			if isNull(node) || node.ShortTag() == "!!bool" {
				return nil, mustBe("a list ([] for none)", node)
			}
			items = []*yaml.Node{node}
		}
		values, size := []string{}, 0
		for _, item := range items {
			value, err := parse(followAlias(item))
			if err != nil {
				return nil, itemError{err, item}
			}
			if size += len(value); size > MaxBytes {
				return nil, errors.New("is over the limit of 1 MiB once its aliases are expanded")
			}
			values = append(values, value)
		}
		return values, nil
	}
}
