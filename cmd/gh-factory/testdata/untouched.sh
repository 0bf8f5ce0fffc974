# Runs a command, and fails if a file under $CLONES changed, came or went, bar new ones that match $MAY_ADD.
state() { find "$CLONES" -type f -exec cksum {} + | sort; }
state >"$WORK/before"
"$@"
status=$?
state | diff "$WORK/before" - | grep '^[<>]' | grep -Ev "^> .*(${MAY_ADD:-^$})" >&2 && exit 99
exit $status
