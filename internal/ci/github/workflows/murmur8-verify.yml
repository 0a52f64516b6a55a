# Replays red, then green, for the tests that a pull request adds. It calls no model and needs no secret.
name: murmur8 verify

on: pull_request

permissions:
  contents: read

env:
  PROJECT: "."
  MURMUR8_SOURCE: ${{ vars.MURMUR8_SOURCE }}
  MURMUR8_COMMIT: ${{ vars.MURMUR8_COMMIT }}

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
        working-directory: ${{ env.PROJECT }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: bash "$GITHUB_WORKSPACE/.github/murmur8-setup.sh"
      - name: Verify
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: murmur8 verify --base "$BASE" --markdown >> "$GITHUB_STEP_SUMMARY"
