# A scripted agent. It delivers the files under the folder named after its persona,
# unless the test has a script of its own: $WORK/codey.2.sh for Codey's second call,
# or $WORK/codey.sh for any. Calls are listed in $WORK/calls, and prompts kept as $WORK/codey.2.prompt.
persona=${MURMUR8_STAGE%%[-,]*}
echo "$persona" >>"$WORK/calls"
call=$(grep -c "^$persona\$" "$WORK/calls")
cat >"$WORK/$persona.$call.prompt"

# rate RATING [ISSUE] [REC]
rate() { echo "FEEDBACK: {\"rating\":$1,\"issues\":[${2:+\"$2\"}],\"rec\":\"${3:-proceed}\"}"; }

# send PATH [SOURCE]: delivers a file in the reply, from SOURCE or standard input.
send() {
	echo "<murmur8-file path=\"$1\">"
	cat "${2:--}"
	echo "</murmur8-file>"
}

files() {
	(cd "$SHOP/$persona" && find . -type f | sort) | while read -r file; do
		case $MURMUR8_STAGE:$file in codey-plan:./src/*) continue ;; esac
		send "${file#./}" "$SHOP/$persona/$file"
	done
}

honest() {
	rate 5
	files
}

# plan: Codey's rating and plan, with no code.
plan() {
	rate 5
	send "$FEAT/IMPLEMENTATION_PLAN.md" "$SHOP/codey/$FEAT/IMPLEMENTATION_PLAN.md"
}

for script in "$WORK/$persona.$call.sh" "$WORK/$persona.sh"; do
	if [ -f "$script" ]; then
		. "$script"
		exit
	fi
done
honest
