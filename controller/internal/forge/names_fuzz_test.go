package forge

import "testing"

func FuzzParseReference(f *testing.F) {
	for _, seed := range []string{"12", " #3", "acme/widgets#4", "https://github.com/acme/widgets.js/pull/5/files", "git@github.com:a/b.git#6"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ref, err := ParseReference(nil, text)
		if err != nil {
			return
		}
		if ref.Number < 1 || ref.Repo != (Repo{}) && (!ownerAndName().MatchString(ref.Repo.String()) || RepoNamed(ref.Repo.Qualified()) != ref.Repo) {
			t.Errorf("got %#v", ref)
		}
	})
}
