# Makes, in $1, a project whose tests cost one shell process, for batches of many features.
# Any further arguments become rows of its backlog.
set -e
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1/src" "$1/test" "$1/.claude"
cd "$1"
shift
git rev-parse --git-dir >/dev/null 2>&1 || git init -q
echo '/report.xml' >>.gitignore
murmur8 init >/dev/null
cp "$here/check.sh" .
echo '# the index' >src/index.sh
cat >test/flags.test.sh <<'END'
set -- src/*.flag
check 'at most one flag is set' [ $# -le 1 ]
END
printf '# System Specification\n\n## 1. Purpose & Intent\nTally holds values.\n\n## 2. Actors\nAnyone.\n\n## 3. Boundaries\nNo sums.\n' >.blueprint/system_specification/SYSTEM_SPEC.md
echo "{\"agent\": \"command\", \"command\": \"sh '$here/agent.sh'\"}" >.claude/agent-config.json
echo '{"testCommand": "sh check.sh", "testReport": "report.xml"}' >.claude/stack-config.json
echo '{"maxRetries": 1}' >.claude/retry-config.json
for slug; do murmur8 backlog add "$slug" "Hold the value of $slug" >/dev/null; done
git add -A
git commit -qm 'Start the tally'
