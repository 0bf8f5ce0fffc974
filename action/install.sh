#!/usr/bin/env bash
# Installs one thing that a step of action.yml needs: binary, source, copilot or sandbox.
set -euo pipefail

source_dir=$(cd "$(dirname "$0")/.." && pwd)
tools=$RUNNER_TEMP/gh-factory-tools
mkdir -p "$tools"

fail() {
	echo "::error title=gh-factory failed::$*"
	exit 1
}

# Returns 1 when the ref is no release. A release whose binary is wrong is never passed over.
download_release() {
	[[ ${ACTION_REF:-} =~ ^v[0-9]+\.[0-9]+\.[0-9]+[0-9A-Za-z.+-]*$ && -n ${ACTION_REPOSITORY:-} ]] || return 1
	local asset status address=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF
	case $RUNNER_ARCH in
	X64) asset=gh-factory-linux-amd64 ;;
	ARM64) asset=gh-factory-linux-arm64 ;;
	*) return 1 ;;
	esac
	local curl=(curl --silent --show-error --location --retry 3 --max-time 300)
	status=$("${curl[@]}" --write-out '%{http_code}' --output "$tools/checksums.txt" "$address/checksums.txt") || true
	[[ $status != 404 ]] || return 1
	[[ $status == 200 ]] || fail "The checksums of $ACTION_REF could not be downloaded (HTTP $status). Run the job again."
	"${curl[@]}" --fail --output "$tools/$asset" "$address/$asset" || fail "$asset of $ACTION_REF could not be downloaded. Run the job again."
	(cd "$tools" && grep " [ *]$asset\$" checksums.txt | sha256sum --check --status) ||
		fail "$asset does not match the checksum of $ACTION_REF, and was not run."
	install -m 755 "$tools/$asset" "$tools/gh-factory" || fail "$asset could not be installed."
}

# Prints the first Go on PATH that can fetch a newer one. The repository's own, before 1.21, cannot.
find_go() {
	local go
	while read -r go; do
		if [[ $(cd / && "$go" version) =~ \ go1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 21)); then
			echo "$go"
			return
		fi
	done < <(type -ap go)
	return 1
}

case $1 in
binary)
	[[ $RUNNER_OS == Linux ]] || fail "gh-factory needs a Linux runner: set runs-on to ubuntu-24.04."
	if ! download_release && ! find_go >/dev/null; then
		echo needs-go=true >>"$GITHUB_OUTPUT"
	fi
	;;
source)
	# The repository's own Go settings are not meant for this build, and its Go may be older.
	[[ -x $tools/gh-factory ]] ||
		env -u GOOS -u GOARCH -u GOROOT GOFLAGS= GOWORK=off GOTOOLCHAIN=auto CGO_ENABLED=0 \
			"$(find_go)" -C "$source_dir" build -trimpath -gcflags=all=-dwarf=false -ldflags '-s -w' -buildvcs=false -o "$tools/gh-factory" ./cmd/gh-factory
	;;
copilot)
	if [[ -z ${COPILOT_CLI_PATH:-} ]]; then
		version=$(sed -n 's/^const PinnedVersion = "\(.*\)"/\1/p' "$source_dir/runtime/copilot/find.go")
		# Outside the checkout, whose .npmrc could name another registry.
		(cd "$tools" && npm install --no-audit --no-fund --prefix "$tools/copilot" "@github/copilot@$version")
		COPILOT_CLI_PATH=$tools/copilot/node_modules/.bin/copilot
	fi
	echo "path=$COPILOT_CLI_PATH" >>"$GITHUB_OUTPUT"
	;;
sandbox)
	works() { bwrap --unshare-all --ro-bind / / true 2>/dev/null; }
	as_root() { if ((EUID == 0)); then "$@"; else sudo -n "$@"; fi; }
	if ! command -v bwrap >/dev/null; then
		{ as_root apt-get update -q && as_root apt-get install -q -y --no-install-recommends bubblewrap; } ||
			fail "bubblewrap could not be installed: add it to the runner's image."
	fi
	# Ubuntu 24.04 denies it the user namespaces that it needs.
	works || as_root sysctl -q kernel.apparmor_restrict_unprivileged_userns=0 || true
	works || fail "bubblewrap cannot make namespaces on this runner: use a virtual machine, not a container."
	;;
esac
