# Makes this folder a project in which Nigel delivers $WORK/tests as $TESTS, and Codey $WORK/code as $CODE.
set -e
cp -R "$SHOP/project/.blueprint" .
git init -q
murmur8 init >/dev/null
murmur8 agent-config set agent command >/dev/null
murmur8 agent-config set command 'sh "$SHOP/agent.sh"' >/dev/null
murmur8 stack-config set strengthTimeout 10m >/dev/null # so that a busy machine changes nothing
git add -A
git commit -qm 'Start the till'
cat >"$WORK/nigel.sh" <<END
rate 5
for file in test/artifacts/feature_bulk/test-spec.md $FEAT/handoff-nigel.md; do send \$file "\$SHOP/nigel/\$file"; done
send $TESTS "\$WORK/tests"
END
echo "plan; send $CODE \"\$WORK/code\"" >"$WORK/codey.sh"
