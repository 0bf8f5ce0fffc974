package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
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
			/Library/Apple /Library/Developer /Library/Frameworks
			/Library/Preferences/com.apple.dt.Xcode.plist /Applications/Xcode.app
			/var/db/dyld /var/db/timezone /var/db/xcode_select_link /var/select`)...)
		paths = append(paths, known().MacFolders...)
	}
	for _, name := range strings.Fields(`alternatives ld.so.cache ld.so.conf ld.so.conf.d
		passwd group nsswitch.conf hosts host.conf resolv.conf gai.conf services protocols
		localtime timezone locale.alias os-release debian_version mime.types fonts gitattributes
		ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates crypto-policies
		pki/ca-trust pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf`) {
		paths = append(paths, "/etc/"+name)
	}
	for _, pattern := range append([]string{"/etc/ld-musl-*"}, known().SystemFiles...) {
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
	return slices.Concat(paths, under(h.home, known().Credentials), under(h.home, strings.Fields(`.ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .gitconfig .copilot
		.config/gh .config/git .config/gcloud .config/github-copilot .local/share/keyrings Library/Keychains`)))
}

// settingsFiles lists the package managers' settings, which are readable if they hold no credential.
func settingsFiles(h host, prefixes []string) []string {
	files := append(under("/etc", known().EtcSettings), under(h.home, known().HomeSettings)...)
	for _, prefix := range append([]string{"/usr", "/usr/local", "/opt/homebrew"}, prefixes...) {
		files = append(files, under(prefix, known().PrefixSettings)...)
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
