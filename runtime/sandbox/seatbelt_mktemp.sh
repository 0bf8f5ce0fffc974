#!/bin/sh
# Apple's mktemp prefers the user's shared temp folder, which is hidden, to TMPDIR.
# This gives it a template instead, as it has -p only from macOS 14.
mktemp=/usr/bin/mktemp
flags=
unset prefix
while getopts :dqut:-: option; do
	case $option in
	d | q | u) flags="$flags -$option" ;;
	t) prefix=$OPTARG ;;
	*)
		case $option$OPTARG in
		-directory | -quiet | -dry-run) flags="$flags --$OPTARG" ;;
		*) exec "$mktemp" "$@" ;;
		esac
		;;
	esac
done
if [ -z "$TMPDIR" ] || { [ -z "${prefix+given}" ] && [ "$OPTIND" -le $# ]; }; then
	exec "$mktemp" "$@"
fi
shift $((OPTIND - 1))
exec "$mktemp" $flags "${TMPDIR%/}/${prefix-tmp}.XXXXXXXXXX" "$@"
