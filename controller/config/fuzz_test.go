package config

import "testing"

func FuzzLayers(f *testing.F) {
	f.Add([]byte("budget: {max_usd: 1}\nrepository: {commands: {verify: [make]}}"), []byte(everySection))
	f.Add([]byte("budget: {max_usd: 99}"), []byte("models:\n  tester: &a {model: x}\n  triage: {<<: *a}\n"))
	f.Add([]byte("<<: {sandbox: {mode: none}}"), []byte("\ufeff---\r\nroute: ! auto\r\n---\r\n"))
	f.Fuzz(func(t *testing.T, repository, operator []byte) {
		alone, err := Load(Sources{Inline: operator})
		if err != nil {
			return
		}
		both, err := Load(Sources{Repository: repository, Inline: operator})
		if err != nil {
			return
		}
		same(t, both.Sandbox, alone.Sandbox)
		same(t, both.Provider, alone.Provider)
		if !(both.Budget.MaxUSD <= alone.Budget.MaxUSD && both.Budget.MaxAttempts <= alone.Budget.MaxAttempts) {
			t.Errorf("the repository raised %+v to %+v", alone.Budget, both.Budget)
		}
	})
}
