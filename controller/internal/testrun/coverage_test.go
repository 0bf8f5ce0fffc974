package testrun

import (
	"fmt"
	"testing"
)

func TestAProjectsOwnCoverage(t *testing.T) {
	places := newLocator("/work", []string{"src/shop/a.c"})
	for format, report := range map[string]string{
		"LCOV":      "TN:\r\nSF:/work/src/shop/a.c\r\nFN:1,f\r\nDA:1,4,checksum\r\nDA:2,0\r\nend_of_record\r\nSF:/usr/include/a.h\r\nDA:2,1\r\n",
		"Cobertura": `<?xml version="1.0" ?><coverage><packages><package><classes><class filename="shop/a.c"><lines><line number="1" hits="4"/><line number="2" hits="0"/></lines></class></classes></package></packages></coverage>`,
		"JaCoCo": `<?xml version="1.0" encoding="UTF-8" standalone="yes"?><!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">` +
			`<report name="a"><package name="shop"><sourcefile name="a.c"><line nr="1" mi="2" ci="4"/><line nr="2" mi="3" ci="0"/></sourcefile></package></report>`,
	} {
		coverage := Coverage{}
		coverage.readLCOV([]byte(report), places)
		coverage.readXML([]byte(report), places)
		if got := fmt.Sprint(coverage); got != "map[src/shop/a.c:map[1:true 2:false]]" {
			t.Errorf("%s gives %s", format, got)
		}
	}
}

func TestV8CountsInUTF16AndOnlyInTheFileItself(t *testing.T) {
	const source = "f('😀😀');\nif (a) {\n  b();\n}\n"
	for length, want := range map[int]string{29: "map[a.js:map[1:true 2:true 3:false 4:true 5:true]]", 90: "map[]"} {
		coverage := Coverage{}
		report := fmt.Sprintf(`{"result":[{"url":"file:///work/a.js","functions":[{"ranges":[{"startOffset":0,"endOffset":%d,"count":1},{"startOffset":18,"endOffset":28,"count":0}]}]}]}`, length)
		coverage.readV8([]byte(report), newLocator("/work", nil), func(string) []byte { return []byte(source) })
		if got := fmt.Sprint(coverage); got != want {
			t.Errorf("a script of %d gives %s", length, got)
		}
	}
}

func FuzzCoverage(f *testing.F) {
	f.Add("SF:a.js\nDA:1,1\n")
	f.Add(`{"result":[{"url":"file:///work/a.js","functions":[{"ranges":[{"endOffset":2}]}]}]}`)
	f.Fuzz(func(t *testing.T, report string) {
		coverage, places := Coverage{}, newLocator("/work", []string{"a.js"})
		coverage.readLCOV([]byte(report), places)
		coverage.readXML([]byte(report), places)
		if delete(coverage, "a.js"); len(coverage) > 0 {
			t.Errorf("%v has a file that the tree does not", coverage)
		}
		coverage.readV8([]byte(report), places, func(string) []byte { return []byte("a\n") })
	})
}
