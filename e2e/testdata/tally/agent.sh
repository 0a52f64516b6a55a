# A scripted agent for any feature of the tally. A test gives a feature traits as files, such as $WORK/a.flag:
#   planned    Codey adds a line to src/index.sh, and his plan says so
#   unplanned  the same, and his plan does not
#   flag       Codey sets a flag unless he sees one, as the tests allow only one
#   broken     Codey's code never passes
#   stubborn   Codey mends nothing that the merge queue sends back
#   asks       Cass asks a question, once
# A feature's value is its name, or what $WORK/SLUG.value holds, which a refinement then asks for.
# $WORK/agent.sh runs before every call. Each piece of Codey's work has a mark, listed in $WORK/marks.
slug=$MURMUR8_SLUG
docs=.blueprint/features/feature_$slug
cat >"$WORK/$slug.prompt"
echo "$slug $MURMUR8_STAGE" >>"$WORK/stages"
[ ! -f "$WORK/agent.sh" ] || . "$WORK/agent.sh"

is() { [ -f "$WORK/$slug.$1" ]; }
value=$slug
! is value || read -r value <"$WORK/$slug.value"
send() { printf '<murmur8-file path="%s">\n%s\n</murmur8-file>\n' "$1" "$2"; }
handoff() {
	send "$docs/handoff-$1.md" "## Handoff Summary
**For:** $2
**Feature:** $slug
### Key Decisions
- One value.
### Files Created
- None
### Open Questions
None
### Critical Context
None"
}

rules="## 6. Rules & Decision Logic
| Rule | Statement |
|---|---|
| R1 | The value is $value |"

spec() {
	send "$docs/FEATURE_SPEC.md" "# Feature Specification — $slug
## 1. Feature Intent
A clerk reads a value.
## 2. Scope
One value.
## 3. Actors Involved
The clerk.
## 4. Behaviour Overview
It has a value.
$rules"
	handoff alex Cass
}

story() {
	if is asks; then
		rm "$WORK/$slug.asks"
		echo 'QUESTION: Which clerk?'
		exit
	fi
	send "$docs/story-read.md" "# Story 1 — Read the value
## User story
As a clerk, I want the value, so that I can tally it.
## Acceptance criteria
**AC-1 — It has its value**
- Given the tally
- When I read $slug
- Then I get $value"
}

test_spec() {
	send "test/artifacts/feature_$slug/test-spec.md" "| Story | AC | Test ID | Scenario |
|---|---|---|---|
| read | AC-1 | T-1.1 | The value is right |"
	handoff nigel Codey
}

test_file() {
	send "test/$slug.test.sh" "value=
[ ! -f src/$slug.sh ] || . ./src/$slug.sh
check 'T-1.1 $slug has its value' [ \"\$value\" = $value ]"
}

plan() {
	steps="1. [src/$slug.sh] CREATE — the value | Tests: T-1.1"
	! is planned || steps="$steps
2. [src/index.sh] MODIFY — list it"
	send "$docs/IMPLEMENTATION_PLAN.md" "## Summary
One line.
## Steps
$steps"
}

code() {
	if [ -f "$docs/EVIDENCE.md" ] && [ $MURMUR8_FLOW = implement ]; then
		is stubborn || { rm -f "src/$slug.flag" && sed '/^[<|=>]\{7\}/d' src/index.sh >src/index.new && mv src/index.new src/index.sh; }
	elif ! is broken; then
		echo "value=$value" >>"src/$slug.sh"
		set -- src/*.flag
		! is flag || [ -f "$1" ] || echo on >"src/$slug.flag"
		! { is planned || is unplanned; } || echo "# $slug" >>src/index.sh
	fi
	echo "# mark-$slug-$$" >>"src/$slug.sh" && echo "mark-$slug-$$" >>"$WORK/marks"
}

echo 'FEEDBACK: {"rating":5,"issues":[],"rec":"proceed"}'
case $MURMUR8_FLOW:$MURMUR8_STAGE in
refine:alex)
	echo 'SUMMARY: Change the value'
	send "$docs/FEATURE_SPEC.md" "$rules"
	send "$docs/story-changes.md" '- story-read.md: AC-1 has a new value'
	;;
refine:cass) story ;;
refine:nigel*) test_file && send "$docs/test-changes.md" '- T-1.1: modified, for the new value' ;;
fix:nigel*) test_file ;;
*:alex) spec ;;
*:cass) story && handoff cass Nigel ;;
*:nigel*) test_spec && test_file ;;
implement:codey-plan) plan ;;
implement:codey-plan,*) plan && code ;;
*) code ;;
esac
