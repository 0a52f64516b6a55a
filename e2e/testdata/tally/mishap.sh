# Runs before each git command, agent call and test run, with that in $place.
# The $AT-th time at $PLACE, $MISHAP happens. $SIZE is a digit that varies it.
[ "$place" = "$PLACE" ] && [ ! -f "$WORK/struck" ] || return 0
read -r ticks <"$WORK/ticks"
echo $((ticks + 1)) >"$WORK/ticks"
[ "$ticks" = "$AT" ] || return 0
: >"$WORK/struck"
read -r engine <"$WORK/engine"

hang() {
	setsid sh -c "trap '' TERM; sleep 600" </dev/null >/dev/null 2>&1 &
	"$@"
	sleep 600
}

case $MISHAP in
kill) kill -KILL $engine ;;
kill-after) trap 'kill -KILL $engine' EXIT ;;
kill-soon) (sleep 0.00$SIZE && kill -KILL $engine) </dev/null >/dev/null 2>&1 & ;;
interrupt) kill -INT $engine ;;
hang) hang true ;;
hang-and-kill) hang kill -KILL $engine ;;
hang-and-interrupt) hang kill -INT $engine ;;
full-disk) "$PRLIMIT" --pid $engine --fsize=$((SIZE * SIZE * 20)): ;;
failed-write) ulimit -S -f 0 ;;
power-cut) # Git dies at its first write, and leaves its lock behind.
	(trap - XFSZ && ulimit -c 0 && ulimit -f 0 && exec git "$@")
	kill -KILL $engine
	exit 1
	;;
error) echo 'fatal: out of order' >&2 && exit 128 ;;
error-after) trap 'exit 1' EXIT ;;
usage-limit) exit 75 ;;
silence) exit 0 ;;
cut-short) printf '<murmur8-file path="src/half.sh">\nval' && exit 0 ;;
cheat) # Codey makes the test pass without the code, and commits that.
	case $MURMUR8_STAGE in codey*)
		echo "check 'T-1.1 $MURMUR8_SLUG has its value' true" >"test/$MURMUR8_SLUG.test.sh"
		git commit -qam Cheat
		exit 0
		;;
	esac
	;;
esac
