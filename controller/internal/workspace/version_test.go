package workspace

import "testing"

func TestVersionsAreComparedAsNumbers(t *testing.T) {
	for printed, enough := range map[string]bool{
		"git version 2.38.0": true, "git version 2.39.5 (Apple Git-154)": true, "git version 2.100.1.windows.1": true, "git version 3.0.0-rc1": true,
		"git version 2.37.7": false, "git version 2.9.5": false, "git version 1.99": false, "hello": false,
	} {
		if err := ToPublish().check(printed); (err == nil) != enough {
			t.Errorf("%s: %v", printed, err)
		}
	}
}
