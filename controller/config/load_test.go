package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"
)

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, sources Sources) Loaded {
	t.Helper()
	loaded, err := Load(sources)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func loadText(t *testing.T, content string) Loaded {
	t.Helper()
	return mustLoad(t, Sources{File: write(t, "c.yaml", content)})
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func shown(loaded Loaded, key string) string {
	for _, setting := range loaded.Settings {
		if setting.Key == key {
			return string(setting.Value) + " from " + filepath.Base(setting.Source)
		}
	}
	return "unset"
}

const everySection = `models:
  reviewer: {model: o4, reasoning: low, context: long_context, family: gpt}
provider: {type: azure, base_url: "https://models.example/v1", api_key_env: MODELS_KEY}
acp: {args: [--stream=off]}
repository:
  commands:
    install: []
    verify:
      - |
        make lint
        make test
  instructions: false
  env_passthrough: [TZ]
sandbox: {mode: landlock, network: true, read_paths: [/opt], services: [5432, "localhost:6379"], copy: [.env], install_env: [NPM_TOKEN], install_files: [~/.npmrc]}
route: auto
tools: {enabled: [view, bash], disabled: BASH, codeact: off}
prices: {mine: {input: 2, output: 3}}
risk: {auto_approve: R2}
timeouts: {agent: 1h30m, idle: 90s, command: 1h, install: 20m, github: 1m, mutation: 5m}
budget: {max_usd: 2.5, max_tokens: 1_000_000, max_minutes: 0.5, max_attempts: 9}
polish: {enabled: false, official_documentation_origins: ["https://go.dev"], practice_reference_urls: []}
proof: {required: true, test_files: ["spec/**"], reports: ./out/*.xml, coverage_reports: out/*.lcov}
pull_request: {enabled: false, draft: false, labels: [good first issue], reviewers: acme/core, sign_commits: true, ready_when_green: true,
  branch: "bot/{Task}", commit_message: "{type}: {title}"}
ci: {enabled: false, timeout: 2h, start_timeout: 5s, poll_interval: 1s}
`

func TestEverySectionReachesItsField(t *testing.T) {
	got := loadText(t, everySection)
	want := Config{
		Policy{
			Models:      mustLoad(t, Sources{Inline: ownProvider}).Models,
			Repository:  Repository{Commands: Commands{Install: []string{}, Verify: []string{"make lint\nmake test\n"}}},
			Route:       "auto",
			Risk:        Risk{"R2"},
			Timeouts:    Timeouts{Duration(90 * time.Minute), Duration(90 * time.Second), Duration(time.Hour), Duration(20 * time.Minute), Duration(time.Minute), Duration(5 * time.Minute)},
			Budget:      Budget{2.5, 1_000_000, 0.5, 9},
			PullRequest: PullRequest{false, false, []string{"good first issue"}, []string{"acme/core"}, true, true, false, "bot/{task}", "{type}: {title}"},
			CI:          CI{false, Duration(2 * time.Hour), Duration(5 * time.Second), Duration(time.Second)},
			Polish:      Polish{false, []string{"https://go.dev"}, []string{}},
			Proof:       Proof{true, []string{"spec/**"}, []string{"out/*.xml"}, []string{"out/*.lcov"}},
		},
		Operator{
			Provider: &Provider{Type: "azure", BaseURL: "https://models.example/v1", APIKeyEnv: "MODELS_KEY"},
			ACP:      ACP{[]string{"--stream=off"}},
			Sandbox: Sandbox{
				"landlock", true, []string{"/opt"}, []string{"5432", "localhost:6379"}, []string{".env"}, []string{"NPM_TOKEN"}, []string{"~/.npmrc"},
				nil, Limits{}, "all", "10GiB", true,
			},
			Tools:          Tools{[]string{"view", "bash"}, []string{"bash"}, "off"},
			Prices:         Prices{"mine": {2, 2, 3, nil}},
			EnvPassthrough: []string{"TZ"},
		},
	}
	want.Models.Reviewer = Model{Model: "o4", Reasoning: "low", Context: "long_context", Family: "gpt"}
	same(t, got.Config, want)
	same(t, got.Warnings, nil)
}

func TestPolicySurvivesJSONWithoutOperatorSettings(t *testing.T) {
	policy := loadText(t, everySection).Policy
	data, err := json.Marshal(policy)
	if err != nil {
		t.Fatal(err)
	}
	var back Policy
	if err := json.Unmarshal(data, &back); err != nil {
		t.Fatal(err)
	}
	same(t, back, policy)
	if leak := regexp.MustCompile(`TZ|MODELS_KEY|landlock`).Find(data); leak != nil {
		t.Errorf("the policy holds %s", leak)
	}
}

func TestTagsAgreeWithTheKeyTable(t *testing.T) {
	config := loadText(t, everySection).Config
	config.Repository.Commands = Commands{[]string{"a"}, []string{"b"}, []string{"c"}, []string{"d"}, []string{"e"}}
	config.EnvPassthrough = []string{}
	asYAML, err := yaml.Marshal(config)
	if err != nil {
		t.Fatal(err)
	}
	same(t, loadText(t, string(asYAML)).Config, config)
	asJSON, err := json.Marshal(config.Policy)
	if err != nil {
		t.Fatal(err)
	}
	same(t, mustLoad(t, Sources{File: write(t, "policy.json", string(asJSON)), Inline: ownProvider}).Policy, config.Policy)
}

func TestLayers(t *testing.T) {
	loaded := mustLoad(t, Sources{
		ModelProfile: "Economy",
		UserFile:     write(t, "user.yaml", "timeouts: {agent: 1m, idle: 1m, command: 1m}\nmodels: {tester: {context: long_context}, planner: {reasoning: low}}"),
		Repository:   []byte("timeouts:\n  idle: 2m\n  command: 2m\nrepository: {commands: {verify: a && b}}"),
		File:         write(t, "given.yaml", "timeouts: {command: 3h}\nmodels: {tester: {family: g, model: grok}}"),
	})
	for key, want := range map[string]string{
		"timeouts.install":           `"15m" from packaged`,
		"timeouts.agent":             `"1m" from user.yaml:1`,
		"timeouts.idle":              `"2m" from factory.yaml:2`,
		"timeouts.command":           `"3h" from given.yaml:1`,
		"models.planner.model":       `"gpt-6.1-terra" from model profile economy`,
		"models.planner.reasoning":   `"low" from user.yaml:2`,
		"models.tester.family":       `"g" from given.yaml:2`,
		"models.tester.reasoning":    "unset",
		"provider.type":              "unset",
		"repository.commands.verify": `["a && b"] from factory.yaml:4`,
		"repository.commands.build":  "null from " + detectedSource,
	} {
		same(t, shown(loaded, key), want)
	}
	same(t, loaded.Models.Tester, Model{Model: "grok", Family: "g"})
	same(t, loaded.Provider, nil)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everySection)
	if err != nil {
		t.Fatal(err)
	}
	want := loadText(t, everySection).Config
	for name, content := range map[string]string{
		"BOM":            "\ufeff" + everySection,
		"CRLF":           strings.ReplaceAll(everySection, "\n", "\r\n"),
		"UTF-16":         utf16,
		"document marks": "---\n" + everySection + "---\n# the end\n",
		"letter case":    strings.NewReplacer("R2", "r2", "landlock", "LandLock", "low", "LOW", "true", "Yes", "90s", "90S").Replace(everySection),
		"single values":  strings.NewReplacer("[TZ]", "TZ", "[/opt]", "/opt").Replace(everySection),
		"exponent":       strings.ReplaceAll(everySection, "1_000_000", "1e6"),
	} {
		t.Run(name, func(t *testing.T) { same(t, loadText(t, content).Config, want) })
	}
	for _, empty := range []string{"", "\n\n", "# nothing\n", "---\n", "{}", "models:\n  # tester: {}\nprovider:\n"} {
		same(t, loadText(t, empty), mustLoad(t, Sources{}))
	}
}

func TestANoBreakSpaceStaysInQuotesBlocksAndComments(t *testing.T) {
	loaded := loadText(t, "# a\u00a0b\nrepository:\n  commands:\n    verify:\n    - 'grep \u00a0' # a\u00a0b\n    - |-\n      echo \u00a0")
	same(t, loaded.Repository.Commands.Verify, []string{"grep \u00a0", "echo \u00a0"})
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	models := loadText(t, `models:
  triage: &quick {model: gpt-a, reasoning: low}
  refiner: *quick
  planner: {<<: [*quick, {context: default, model: gpt-b}], reasoning: high}
  tester: &loop {<<: *loop, model: gpt-c}
`).Models
	same(t, []Model{models.Refiner, models.Planner, models.Tester},
		[]Model{{Model: "gpt-a", Reasoning: "low"}, {Model: "gpt-a", Reasoning: "high", Context: "default"}, {Model: "gpt-c"}})

	doubling := "risk:\n  <<:\n  - &a0 {auto_approve: R0}\n"
	for i := range 100 {
		doubling += fmt.Sprintf("  - &a%d {<<: [*a%d, *a%d]}\n", i+1, i, i)
	}
	same(t, loadText(t, doubling).Risk.AutoApprove, "R0")
}

func TestBadFiles(t *testing.T) {
	const verify = "repository:\n  commands:\n    verify:"
	for _, c := range []struct{ content, want string }{
		{"\nbudgte: {}", `c.yaml:2: unknown key "budgte": the nearest known key is budget`},
		{"models: {workers: {l0: {}}}", "nearest known key is models.workers.L0"},
		{"models: {tester: {modl_: x}}", "nearest known key is models.tester.model"},
		{"repository: {verify: [x]}", "nearest known key is repository.commands.verify"},
		{"budget.max_usd: 3", "nearest known key is budget.max_usd, written as nested keys"},
		{"risk: {auto_approve: R4}", `c.yaml:1: risk.auto_approve must be one of R0, R1, R2, R3, not "R4"`},
		{"models: {reviewer: gpt-5}", "models.reviewer must be a mapping (keys: model, lines, reasoning, context, family, provider)"},
		{"models: {reviewer: {model: GPT 5}}", "a name without spaces"},
		{"- a", "the file must be a mapping"},
		{"sandbox: {network: maybe}", "true or false"},
		{"sandbox: {services: [70000]}", "a port from 1 to 65535"},
		{"sandbox: {services: ['db.example:5432']}", "on this machine"},
		{"sandbox: {copy: [../x]}", "inside the repository"},
		{"timeouts: {agent: 30}", "with its unit"},
		{"budget: {max_usd: 0}", "above 0"},
		{"budget: {max_usd: NaN}", "above 0"},
		{"budget: {max_tokens: 1.5}", "whole number"},
		{"budget: {max_tokens: 1e30}", "whole number"},
		{"provider: {type: openai}", "c.yaml:1: provider needs a base_url"},
		{"provider: {base_url: 'localhost:11434'}", "http://"},
		{"provider: null", "provider has no value"},
		{verify, "c.yaml:3: repository.commands.verify has no value: give it a list ([] for none)"},
		{verify + " false", "[] for none"},
		{verify + "\n    - a\n    - echo a: b", "c.yaml:5: repository.commands.verify must be text, not a mapping: put quotes"},
		{verify + "\n    - ! grep TODO", `c.yaml:4: YAML takes a leading "!"`},
		{verify + " [[a]]", "not a list"},
		{verify + " [&a " + strings.Repeat("x", 600_000) + ", *a]", "once its aliases are expanded"},
		{"risk: {}\nrisk: {}", `c.yaml:2: "risk" is already set on line 1`},
		{"risk: {}\n---\nci: {}", "c.yaml:2: a second YAML document"},
		{"risk:\n\tauto_approve: R1", "line 2 is indented with a tab"},
		{"risk:\u00a0{}\nci: {}", "line 1 has a no-break or other special space, U+00A0: type a plain space"},
		{"# a\u00a0b\nci:\n  enabled: true\n\u00a0\u00a0timeout: 1m\n  poll_interval: 1m", "line 4 has a no-break"},
		{"risk:\n\u00a0\u00a0auto_approve: R1", "c.yaml:2: the line has a no-break or other special space, U+00A0"},
		{verify + "\n      -\u00a0make test", "c.yaml:4: the line has a no-break"},
		{verify + "\n      - make lint\n        -\u202fmake test", "c.yaml:5: the line has a no-break or other special space, U+202F"},
		{verify + " make\u3000test", "U+3000: type a plain space, or put the text in quotes"},
		{"```yaml\nci: {}\n```", "c.yaml:1: remove the Markdown fence"},
		{"# caf\xe9\nci: {}", "save it as UTF-8"},
		{"<<: 3", "only a mapping"},
		{strings.Repeat("#", MaxBytes+1), "limited to 1 MiB"},
	} {
		_, err := Load(Sources{File: write(t, "c.yaml", c.content)})
		wantError(t, err, c.want)
	}
}

func TestErrorsDoNotRepeatAPastedSecret(t *testing.T) {
	_, err := Load(Sources{File: write(t, "c.yaml",
		"provider: {base_url: 'https://me:made-up@x.example', api_key_env: sk-made-up}\nsandbox: {install_env: [TOKEN=made-up]}")})
	if err == nil || strings.Count(err.Error(), "\n") != 2 || strings.Contains(err.Error(), "made-up") {
		t.Errorf("want three problems and no secret, got %v", err)
	}
}

func TestMissingSources(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent.yaml")
	same(t, mustLoad(t, Sources{UserFile: absent}), mustLoad(t, Sources{}))
	_, err := Load(Sources{File: absent})
	wantError(t, err, "--config file: open "+absent)
	_, err = Load(Sources{ModelProfile: "cheap"})
	wantError(t, err, "choose one of default, economy, security")
}

func TestRepositoryRestrictions(t *testing.T) {
	for content, want := range map[string]string{
		"provider: {base_url: 'http://x.example'}":                           "cannot set provider",
		"sandbox: {mode: none}":                                              "cannot set sandbox",
		"<<: {sandbox: {mode: none}}":                                        "cannot set sandbox",
		"repository: {<<: [{env_passthrough: [A]}]}":                         "cannot set repository.env_passthrough",
		"repository: {commands: {setup: [&k sandbox]}}\n*k : {network: yes}": "cannot set sandbox",
		"sandbox.mode: none":                                                 "unknown key",
		"polish: {practice_reference_urls: []}":                              "cannot set polish.practice_reference_urls",
		"polish: {official_documentation_origins: []}":                       "cannot set polish.official_documentation_origins",
		"budget: {max_usd: 11}":                                              "factory.yaml:1: a repository can only lower budget.max_usd, which is 10 (packaged)",
		"budget: {<<: {max_tokens: 3e7}}":                                    "only lower budget.max_tokens",
		"budget: {max_minutes: 121}":                                         "only lower budget.max_minutes",
	} {
		_, err := Load(Sources{Repository: []byte(content)})
		wantError(t, err, want)
	}
}

func TestTheLowerBudgetHolds(t *testing.T) {
	loaded := mustLoad(t, Sources{
		UserFile:   write(t, "user.yaml", "budget: {max_usd: 2, max_minutes: 600}"),
		Repository: []byte("budget: {max_usd: 5, max_minutes: 300, max_tokens: 7}"),
	})
	same(t, loaded.Budget, Budget{2, 7, 300, 6})
	same(t, shown(loaded, "budget.max_usd"), "2 from user.yaml:1")
	same(t, len(loaded.Warnings), 1)
}

func TestUserFile(t *testing.T) {
	same(t, UserFile([]string{"HOME=/h", "XDG_CONFIG_HOME=/old", "XDG_CONFIG_HOME=/x"}), "/x/gh-factory/config.yaml")
	same(t, UserFile([]string{"HOME=/h", "XDG_CONFIG_HOME=relative"}), "/h/.config/gh-factory/config.yaml")
	same(t, UserFile(nil), "")
}

func TestTheManualHasEveryKeyTrueDefaultsAndExamplesThatLoad(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range newMerger().keys {
		if !strings.HasPrefix(k.name, "models.") && !strings.Contains(string(manual), "`"+k.name+"`") {
			t.Errorf("the manual lacks %s", k.name)
		}
	}
	packaged := mustLoad(t, Sources{}).Config
	rows := regexp.MustCompile("(?m)^\\| `([\\w.]+)` \\| `([^`]+)` \\|").FindAllStringSubmatch(string(manual), -1)
	for _, row := range rows {
		// The provider's type cannot be set without an address.
		if name, value := row[1], row[2]; name != "provider.type" {
			nested := strings.ReplaceAll(name, ".", ": {") + ": " + value + strings.Repeat("}", strings.Count(name, "."))
			same(t, loadText(t, nested).Config, packaged)
		}
	}
	if len(rows) == 0 {
		t.Error("the manual states no default")
	}
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(manual, -1) {
		loadText(t, string(example[1]))
	}
}

func TestWhichSettingsArePackaged(t *testing.T) {
	user := write(t, "user.yaml", "models: {planner: {reasoning: high}}\nbudget: {max_attempts: 2}")
	settings := mustLoad(t, Sources{ModelProfile: "economy", UserFile: user}).Settings
	for key, want := range map[string]bool{
		"pull_request.branch":      true,
		"models.triage.reasoning":  true,
		"budget.max_attempts":      false,
		"models.planner.reasoning": false, // The user's, although the profile has the same value.
	} {
		i := slices.IndexFunc(settings, func(s Setting) bool { return s.Key == key })
		if i < 0 {
			t.Errorf("%s is not listed", key)
		} else if got := settings[i].IsPackaged(); got != want {
			t.Errorf("%s, from %s: got %t", key, settings[i].Source, got)
		}
	}
}
