package modeltest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"strings"
)

// thought is the reasoning of every reply, where it is shown.
const thought = "I will take the next step."

// sign makes the opaque token that a vendor attaches to reasoning. It carries its own facts, so the server keeps none.
func sign(facts ...string) string {
	text := strings.Join(facts, "|")
	return base64.StdEncoding.EncodeToString([]byte(text + "|" + digest(text)))
}

// signed returns the facts of a token, or nil if sign did not make it.
func signed(token string) []string {
	text, _ := base64.StdEncoding.DecodeString(token) // a bad token fails the comparison
	facts := strings.Split(string(text), "|")
	if facts = facts[:len(facts)-1]; sign(facts...) != token {
		return nil
	}
	return facts
}

// digest stands for a value's JSON, whatever its spacing and the order of its keys.
func digest(value any) string {
	var plain any
	_ = json.Unmarshal([]byte(encode(value)), &plain)
	sum := sha256.Sum256([]byte(encode(plain)))
	return hex.EncodeToString(sum[:8])
}
