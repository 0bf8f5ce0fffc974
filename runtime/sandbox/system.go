package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

// systemPaths lists what every command may read. /etc is listed entry by
// entry, because root could read its secrets.
func systemPaths() []string {
	paths := strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /opt /snap
		/nix/store /gnu/store /home/linuxbrew/.linuxbrew /var/lib/ca-certificates
		/sys/devices/system/cpu /sys/fs/cgroup /sys/kernel/mm/transparent_hugepage`)
	if runtime.GOOS == "darwin" {
		// Not all of /System: /System/Volumes/Data holds the home folders.
		paths = append(paths, strings.Fields(`/System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes
			/Library/Apple /Library/Developer /Library/Frameworks /Library/Java /Library/Perl /Library/Python /Library/Ruby
			/Library/Preferences/com.apple.dt.Xcode.plist /Applications/Xcode.app
			/var/db/dyld /var/db/timezone /var/db/xcode_select_link /var/select`)...)
	}
	for _, name := range strings.Fields(`alternatives ld.so.cache ld.so.conf ld.so.conf.d
		passwd group nsswitch.conf hosts host.conf resolv.conf gai.conf services protocols
		localtime timezone locale.alias os-release debian_version mime.types fonts gitattributes
		ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates crypto-policies
		pki/ca-trust pki/java pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf
		maven/m2.conf maven/logging maven/toolchains.xml perl php R`) {
		paths = append(paths, "/etc/"+name)
	}
	for _, pattern := range []string{"/etc/java*", "/etc/python*", "/etc/ld-musl-*"} {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		paths = append(paths, matches...)
	}
	return paths
}

// credentialPaths lists what stays hidden inside a readable folder, unless
// sandbox.read_paths names that very path.
func credentialPaths(h host) []string {
	paths := strings.Fields(`/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/gitconfig
		/usr/local/etc/gitconfig /opt/homebrew/etc/gitconfig
		/usr/local/var /opt/homebrew/var /home/linuxbrew/.linuxbrew/var`)
	return append(paths, h.inHome(`.ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .gitconfig .copilot
		.config/gh .config/git .config/gcloud .config/github-copilot .local/share/keyrings Library/Keychains
		.npmrc .yarnrc .yarnrc.yml .bunfig.toml .pypirc .config/pip .config/pypoetry .condarc
		.cargo/credentials .cargo/credentials.toml .m2/settings.xml .gradle/gradle.properties .gem/credentials`)...)
}

// settingsFiles lists the package managers' settings, which are readable if
// they hold no credential. Cargo finds the user's own as it looks in every
// folder above the workspace.
func settingsFiles(h host, prefixes []string) []string {
	files := strings.Fields(`/etc/npmrc /etc/pip.conf /etc/xdg/pip/pip.conf /etc/uv/uv.toml /etc/maven/settings.xml`)
	files = append(files, h.inHome(".cargo/config .cargo/config.toml")...)
	for _, prefix := range append([]string{"/usr", "/usr/local", "/opt/homebrew"}, prefixes...) {
		for _, name := range strings.Fields("etc/npmrc .npmrc pip.conf .condarc conf/settings.xml") {
			files = append(files, filepath.Join(prefix, name))
		}
	}
	return files
}

// mayHoldCredential errs towards yes.
func mayHoldCredential(file string) bool {
	text, err := os.ReadFile(file)
	if err != nil {
		return true
	}
	if filepath.Ext(file) == ".xml" {
		// Maven ships example passwords in comments.
		text = regexp.MustCompile(`(?s)<!--.*?-->`).ReplaceAll(text, nil)
	}
	return regexp.MustCompile(`(?i)token|passw|passphrase|secret|auth|key\W*=|://[^/\s]*@|/t/`).Match(text)
}
