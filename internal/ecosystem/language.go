package ecosystem

import (
	"reflect"
	"slices"
	"strings"

	"gh-factory/internal/ecosystem/descriptor"
)

// Language gives what is known of the files with an extension. known is false where that is only what holds of all.
func Language(extension string) (language descriptor.Language, known bool) {
	for key, own := range All().Languages {
		if slices.Contains(strings.Fields(key), extension) {
			language, known = own, true
		}
	}
	add(reflect.ValueOf(&language).Elem(), reflect.ValueOf(All().Languages[""]))
	return language, known
}

func commonLanguages() map[string]descriptor.Language {
	return map[string]descriptor.Language{
		"": {
			Untestable: `^(import\b|package |(?i:(\w+\.)*_?(s?log|logger|logging|console|tracing)(\.|::)\w+!?\(|(debug|log)\w{0,2}\())`,
			Assertion:  `\b(?i:assert|expect|require|check|verify|must|ensure)\w*[.(!]|(^|[:;])\s*assert\b`,
			Loose:      ` [<>]=? `,
		},
		".c .h .cc .cpp .hpp .scala .swift": descriptor.BracedLanguage(),
		".sh .bash .bats .pl":               descriptor.ScriptLanguage(),
	}
}
