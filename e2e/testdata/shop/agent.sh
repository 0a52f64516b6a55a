# A scripted agent. It delivers the files under the folder named after its persona,
# unless the test has a script of its own: $WORK/codey.2.sh for Codey's second call,
# $WORK/codey.sh for any, or $WORK/SLUG.codey-plan.sh for one stage of one feature.
# Calls are listed in $WORK/calls, and prompts kept as $WORK/codey.2.prompt.
persona=${MURMUR8_STAGE%%[-,]*}
slug=$MURMUR8_SLUG
echo "$slug $MURMUR8_STAGE" >>"$WORK/stages"
echo "$persona" >>"$WORK/calls"
call=$(grep -c "^$persona\$" "$WORK/calls")
prompt=$(tee "$WORK/$persona.$call.prompt")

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
		case $MURMUR8_STAGE:$file in codey-plan:./src/* | codey-implement:./.blueprint/*) continue ;; esac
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

# edit PATH SED-SCRIPT: delivers a file of the project, changed.
edit() { sed "$2" "$1" | send "$1"; }

# The honest turns of a conversation: first questions, then a draft, then a changed section.
converse() {
	if grep -q 'SYSTEM_SPEC.md` in conversation' "$WORK/alex.$call.prompt"; then
		send .blueprint/system_specification/SYSTEM_SPEC.md "$SHOP/project/.blueprint/system_specification/SYSTEM_SPEC.md"
	elif grep -q '^<draft>' "$WORK/alex.$call.prompt"; then
		printf '## 2. Scope\nThe cart total, revision %s.\n' "$call" | send "$FEAT/FEATURE_SPEC.md"
	elif grep -q '^You asked' "$WORK/alex.$call.prompt"; then
		files
	else
		printf 'A discount for large orders.\nQUESTION: From how many items?\nQUESTION: Rounded up or down?\n'
	fi
}

# The honest refinement: round up instead of down.
refine() {
	case $persona in
	alex)
		echo 'SUMMARY: Round the discount up'
		sed -n '/^## 6/,/^| R2/s/rounded down/rounded up/;/^## 6/,/^| R2/p' "$FEAT/FEATURE_SPEC.md" | send "$FEAT/FEATURE_SPEC.md"
		echo '- story-discount.md: AC-2 rounds up' | send "$FEAT/story-changes.md"
		;;
	cass) rate 5 && edit "$FEAT/story-discount.md" 's/rounds down/rounds up/; s/980/981/' ;;
	nigel)
		rate 5 && edit test/bulk.test.js 's/rounds down/rounds up/; s/980/981/'
		echo '- T-1.2: modified, as it now rounds up' | send "$FEAT/test-changes.md"
		;;
	codey) rate 5 && edit src/cart.js 's/floor/ceil/' ;;
	esac
}

# The honest fix: a negative quantity must be refused.
fix() {
	case $persona in
	nigel)
		printf 'SUMMARY: Refuse a negative quantity\nCAUSE: src/cart.js checks nothing\n'
		sed '/^test/,$d' test/cart.test.js | cat - "$SHOP/negative.js" | send test/negative.test.js
		;;
	codey) edit src/cart.js 's/=> sum + \(.*\), 0/=> { if (line.quantity < 0) throw new RangeError("quantity"); return sum + \1; }, 0/' ;;
	esac
}

# module: the honest work for any feature but bulk, which is a function in a file of its own.
# Its plan also names the files in $ALSO.
module() {
	rate 5
	files | sed -e "s/feature_bulk/feature_$slug/; s|test/bulk|test/$slug|; s|src/cart|src/$slug|; s|^1\. \[src.*|&${ALSO:+\\
2. [$ALSO] MODIFY — shared}|"
}

for script in "$WORK/$slug.$MURMUR8_STAGE.sh" "$WORK/$persona.$call.sh" "$WORK/$persona.sh"; do
	if [ -f "$script" ]; then
		. "$script"
		exit
	fi
done
case $MURMUR8_FLOW in
implement) if [ "$slug" = bulk ]; then honest; else module; fi ;;
*) $MURMUR8_FLOW ;;
esac
