# Stands in for cargo, which takes these flags from no variable.
case "$1 $2" in "test "* | "t "* | +*" test") ;; *) exec cargo "$@" ;; esac

[ "$(pwd -P)" = "$MURMUR8_ROOT" ] || MURMUR8_ONLY=
set -f
IFS='
'
added=
for arg; do
	shift
	case $arg in
	-q | --quiet | -v | -vv | --verbose | --no-fail-fast | --message-format=*) continue ;;
	--doc | --lib | --test* | --bin* | --all-targets | -p | --package* | --manifest-path*) MURMUR8_ONLY= ;;
	--)
		set -- "$@" --no-fail-fast --message-format=json $MURMUR8_ONLY
		added=yes
		;;
	esac
	set -- "$@" "$arg"
done
[ "$added" ] || set -- "$@" --no-fail-fast --message-format=json $MURMUR8_ONLY --
[ "$MURMUR8_VERDICTS" ] || exec cargo "$@" >>"$MURMUR8_REPORTS/cargo.txt" 2>&1

# Tests share stdout with the harness, but not its log. Every test program
# would truncate a log file, so it is a pipe.
pipe=$MURMUR8_VERDICTS.$$
mkfifo "$pipe" && exec 4<>"$pipe" 5<"$pipe" || exit
cat <&5 4>&- >>"$MURMUR8_VERDICTS" &
cargo "$@" --logfile "$pipe" 4>&- 5<&- >>"$MURMUR8_REPORTS/cargo.txt" 2>&1
status=$?
exec 4>&-
wait
exit $status
