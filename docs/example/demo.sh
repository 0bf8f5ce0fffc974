#!/bin/sh
# Runs the whole pipeline on a temporary copy of pager/, and prints the patch.
# Usage: sh demo.sh PATH/TO/gh-factory
set -eu

factory=${1:?name the gh-factory binary}
example=$(dirname "$0")
temp=$(mktemp -d)
trap 'rm -rf "$temp"' EXIT
trap 'exit 130' INT TERM

cp -R "$example/pager" "$temp/pager"
(
	# The user's signing key, hooks and templates have no part in this commit.
	export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
	cd "$temp/pager"
	git init --quiet --initial-branch main
	git add --all
	git -c user.name=Demo -c user.email=demo@example.com commit --quiet --message 'Add the pager'
)

cat "$example/task.md"
cat <<'TEXT'

No model runs: a script plays each role, and its first fix is wrong on purpose. The tools, the
sandbox and the checks are real. The first checks are slow if you have never built Go code here.

TEXT
"$factory" run --runtime fake --script "$example/script.yaml" --file "$example/task.md" \
	--repo "$temp/pager" --data-dir "$temp/data"
echo
"$factory" diff last --data-dir "$temp/data"
echo
echo "The demo's repository and run were temporary. To use your own repository: make install"
