# Makes the sample project in $1, around any files that a test has put there, and commits it.
set -e
mkdir -p "$1"
cd "$1"
cp -Rn "$SHOP/project/." . || true
git rev-parse --git-dir >/dev/null 2>&1 || git init -q
murmur8 init >/dev/null
murmur8 agent-config set agent command >/dev/null
murmur8 agent-config set command 'sh "$SHOP/agent.sh"' >/dev/null
git add -A
git commit -qm "Start the shop"
