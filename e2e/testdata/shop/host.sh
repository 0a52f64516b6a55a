# Plays a host's subagent: does the waiting task with the scripted agent, and leaves the reply in its file.
for prompt in .blueprint/.tasks/*/*.md; do
	MURMUR8_FLOW=${1:-implement} MURMUR8_STAGE=$(sed -n 's/^Stages: //p' "$prompt" | tr -d ' ') MURMUR8_SLUG=$(basename "$(dirname "$prompt")")
	export MURMUR8_FLOW MURMUR8_STAGE MURMUR8_SLUG
	(cd "$(sed -n "s/^The project's root is \(.*\); work only there.*/\1/p" "$prompt")" && sh "$SHOP/agent.sh") <"$prompt" >"${prompt%.md}.reply.md"
done
