#!/usr/bin/env bash
# Prepares a job of murmur8's workflows, in the project's folder. This file is yours to edit.
# Its argument is "agent" in the jobs that need one.
set -euo pipefail

# 1. murmur8. No binary of it is published, so unless the runner has one, it is built from the source that you
# name in two repository variables: MURMUR8_SOURCE (a git URL) and MURMUR8_COMMIT (a full commit id). That needs Go.
if ! command -v murmur8 >/dev/null; then
	if [ -z "${MURMUR8_SOURCE-}" ] || [ -z "${MURMUR8_COMMIT-}" ]; then
		echo "::error::Set the repository variables MURMUR8_SOURCE and MURMUR8_COMMIT, or install murmur8 in .github/murmur8-setup.sh."
		exit 1
	fi
	source=$RUNNER_TEMP/murmur8
	git init --quiet "$source"
	git -C "$source" fetch --quiet --depth=1 -- "$MURMUR8_SOURCE" "$MURMUR8_COMMIT"
	git -C "$source" checkout --quiet FETCH_HEAD
	GOTOOLCHAIN=auto go build -C "$source" -o "$source/bin/" ./cmd/murmur8
	echo "$source/bin" >>"$GITHUB_PATH"
	PATH=$source/bin:$PATH
fi

# 2. Who commits.
git config user.name 'github-actions[bot]'
git config user.email '41898282+github-actions[bot]@users.noreply.github.com'

# 3. What your tests need. Git ignores murmur8's settings, so repeat here any that you have changed,
# as in: murmur8 stack-config set testCommand 'make test'
if [ -f package-lock.json ]; then npm ci; fi

# 4. The agent. Its key is the secret that murmur8-wave.yml names.
if [ "${1-}" = agent ]; then
	npm install --global @anthropic-ai/claude-code
fi
