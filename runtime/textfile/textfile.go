// Package textfile reads a file in the encoding that its byte order mark names, and writes it back in the same.
package textfile

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// EncodingOf leaves the bytes of a file without a mark as they are. The mark stays in the text.
func EncodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}

// NameOf takes a file without a mark for UTF-8.
func NameOf(data []byte) string {
	if named, ok := EncodingOf(data).(fmt.Stringer); ok {
		return strings.Fields(named.String())[0]
	}
	return "UTF-8"
}

// Decode is not whole for a file that its text would not give back.
func Decode(data []byte) (text string, whole bool) {
	own := EncodingOf(data)
	decoded, err := own.NewDecoder().Bytes(data)
	again, _ := own.NewEncoder().Bytes(decoded) // What fails does not match.
	return string(decoded), err == nil && bytes.Equal(again, data)
}
