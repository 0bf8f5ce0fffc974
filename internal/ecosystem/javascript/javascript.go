// Package javascript describes JavaScript and TypeScript, with npm, pnpm, Yarn and Bun.
package javascript

import (
	_ "embed" // for the steps
	"encoding/json"
	"strings"

	"gh-factory/internal/ecosystem/descriptor"
	"gh-factory/internal/ecosystem/scan"
	"gh-factory/runtime/lazy"
)

const registry scan.Ecosystem = "npm"

//go:embed setup.yml.tmpl
var setupSteps string

// Describe gives the descriptor.
func Describe() descriptor.Ecosystem {
	// A token may also stand in an address, so only a plain remark, a switch, a number or a known setting is safe.
	const plainLine = `^(|[#;][A-Za-z .,]*(v1)?|[\w.-]+[ =:]+"?(true|false|\d+)"?|prefix[ =].*|registry[ =]+"?https://registry\.(npmjs\.org|yarnpkg\.com)/?"?)$`
	// Unless told where, pnpm puts its store in a workspace that is a mount of its own.
	const pnpmSettings = "store-dir=$CACHE/pnpm-store\n"
	lock := scan.Lock{Manifests: "package.json", Follows: registry}
	return descriptor.Ecosystem{
		Profile: scan.Rules{
			Scans:    []func(*scan.Scanner){scanJavaScript},
			Toolsets: []scan.Toolset{toolset()}, CI: ci(),
			Registries: map[scan.Ecosystem]scan.Registry{registry: {Name: lazy.Regexp(`^(@[\w.-]+/)?\w[\w.-]*$`)}},
			Manifests:  strings.Fields("package.json pnpm-workspace.yaml .npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs .pnpmfile.mjs bunfig.toml binding.gyp"),
			Settings:   strings.Fields(".yarn/releases/ .yarn/plugins/ .yarn/patches/"), ExactNames: []string{"package.json"},
			Locks: map[string]scan.Lock{
				"package-lock.json": lock, "npm-shrinkwrap.json": lock, "yarn.lock": lock, "bun.lock": lock, "bun.lockb": lock,
				"pnpm-lock.yaml": {Manifests: "package.json pnpm-workspace.yaml", Follows: registry},
			},
			Tools: strings.Fields("node npm pnpm yarn bun deno"), ToolAliases: map[string]string{"nodejs": "node"}, Channels: `lts/(\*|[a-z]+)`,
			VersionFiles: map[string]scan.VersionFile{".nvmrc": {Tool: "node"}, ".node-version": {Tool: "node"}, ".bun-version": {Tool: "bun"}},
		},
		Sandbox: descriptor.Sandbox{
			UserStores: userStores(), Registries: map[string]string{"package.json": `npm config list --json | grep 'registry":'`},
			Proxy:            map[string]string{"NODE_USE_ENV_PROXY": "1", "YARN_HTTP_PROXY": "http://127.0.0.1:$PORT", "YARN_HTTPS_PROXY": "http://127.0.0.1:$PORT"},
			NetworkVariables: strings.Fields("NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY"),
			PathVariables:    []string{"NODE_EXTRA_CA_CERTS"}, Managers: map[string]string{"NVM_DIR": ".nvm", "VOLTA_HOME": ".volta"},
			Caches: map[string]string{
				"npm_config_cache": "npm", "PNPM_HOME": "pnpm", "pnpm_config_store_dir": "pnpm-store", "COREPACK_HOME": "corepack",
				"BUN_INSTALL_CACHE_DIR": "bun", "YARN_CACHE_FOLDER": "yarn", "YARN_GLOBAL_FOLDER": "yarn-global",
			},
			// npm's logs would otherwise stay in its cache, with whatever an install printed.
			Set:               map[string]string{"npm_config_logs_dir": "$HOME/.npm/_logs", "npm_config_update_notifier": "false"},
			HomeFiles:         map[string]string{".config/pnpm/rc": pnpmSettings, "Library/Preferences/pnpm/rc": pnpmSettings},
			WorkspacePrograms: []string{"node_modules/.bin"},
			Installations:     []string{".local/share/pnpm/global"}, Credentials: strings.Fields(".npmrc .yarnrc .yarnrc.yml .bunfig.toml"),
			EtcSettings: []string{"npmrc"}, PrefixSettings: []string{"etc/npmrc", ".npmrc"},
			ParentSettings: strings.Fields(`.npmrc .yarnrc .yarnrc.yml .babelrc .browserslistrc .eslintrc .eslintrc.json .eslintrc.yml
				.prettierrc .prettierrc.json .nvmrc .node-version`),
			ParentManifests: strings.Fields("package.json pnpm-workspace.yaml tsconfig.json"),
			PlainLines:      map[string]string{".npmrc": plainLine, ".yarnrc": plainLine, ".yarnrc.yml": plainLine},
		},
		Languages: map[string]descriptor.Language{".js .jsx .cjs .mjs .ts .tsx .cts .mts": language()},
		Tests: descriptor.Tests{
			Files:    []string{"**/{*.test,*.spec,*-test,*.test-d,test,tests,test-*}.{js,jsx,cjs,mjs,ts,tsx,cts,mts}"},
			Support:  []string{"**/{__tests__,__snapshots__,__mocks__}/**"},
			Specs:    []string{"**/spec/**/*Spec.*"},
			Vendored: []string{"**/node_modules/**"}, Untested: []string{"**/*.{d.ts,d.mts,d.cts,min.js}"},
			Config: []string{"**/{jest,vitest,eslint,ava,karma,playwright,biome}.{config,conf,workspace,setup}.*",
				"**/.{eslintrc,mocharc,nycrc,c8rc,taprc}{,.*}", "**/{.eslintignore,biome.json,biome.jsonc,mocha.opts}"},
			ConfigBlocks:  map[string]string{"**/vite.config.*": `(?s)\btest:\s*\{.*`},
			ConfigParts:   map[string]func(string) map[string]string{"package.json": checkSettings},
			Scripts:       map[string]func(string) map[string]string{"package.json": manifestScripts},
			ProgramConfig: map[string]string{"tsc": "**/tsconfig*.json"}, Stricter: `noImplicit\w+|noUnused\w+`,
			Titled: `\.([cm]?[jt]s|[jt]sx)$`, TitleSources: `(test|spec).*\.[cm]?[jt]sx?$`,
			Interpreter: `node|tsx|ts-node|bun`, Framework: `node:test|mocha|jest|vitest`,
			Definition: `(?:it|test)(?:\.\w+)*\(\s*['"\x60](.+?)['"\x60]\s*,`, Skip: `\.(skip|only)\b|\bx(it|describe)\(`,
			Harmless: `eslint|tsc --noEmit|prettier --check|jest|vitest run|node --test|(?:npm|pnpm|yarn)(?: run)? (?:test|lint|vet|typecheck)`,
			Launcher: `npx`, Linter: `tsc|prettier`, Runner: `vitest|jest|mocha|ava`,
			BuildError:   `\bSyntaxError\b|Cannot find (module|package)|does not provide an export named|is not a (function|constructor)|error TS\d+`,
			Refusal:      `^npm (ERR!|error) Missing script|\Anode:internal/(?s:.*)Cannot find module (?s:.*)requireStack: \[\]`,
			BadToolchain: `ERR_PNPM_(BAD_|UNSUPPORTED_ENGINE)|EACCES: permission denied, open '\S*rc(\.yml)?'`,
		},
		Messages: descriptor.Messages{
			Cause:          `^\s*● \S`,
			Offline:        `EAI_AGAIN|\bENOTFOUND|ENETUNREACH`,
			MissingPackage: `Cannot find (module|package) '[^./]`,
			MissingImport:  `Cannot find (module|package)|does not provide an export named|\(0\s*,\s*[\w$.]+\) is not a (function|constructor)`,
		},
		Output: descriptor.Output{
			Caches: []string{"**/.nyc_output/**", "**/.eslintcache"}, Files: []string{"**/{*.tsbuildinfo,npm-debug.log}"}, Folders: []string{"node_modules", ".next"},
		},
		Pins:             map[string]descriptor.Pin{"node": {Version: "node --version", Choose: `for d in "$NVM_DIR/versions/node/v$V"{,.*}; do [ -x "$d/bin/node" ] && use "$d/bin" && break; done`}},
		InstallsPrograms: []string{"JavaScript"},
		Toolchains:       map[string]string{".js .cjs .mjs .ts": "node --version"},
		Workflow:         descriptor.Workflow{Steps: []string{setupSteps}},
	}
}

func manifestScripts(manifest string) map[string]string {
	var keys struct{ Scripts map[string]string }
	_ = json.Unmarshal([]byte(manifest), &keys) // A broken one fails the checks.
	return keys.Scripts
}

func checkSettings(manifest string) map[string]string {
	var keys map[string]json.RawMessage
	_ = json.Unmarshal([]byte(manifest), &keys) // A broken one fails the checks.
	found := map[string]string{}
	for _, key := range strings.Fields("jest mocha ava tap c8 nyc xo eslintConfig eslintIgnore") {
		found[key+" settings"] = strings.Join(strings.Fields(string(keys[key])), "")
	}
	return found
}
