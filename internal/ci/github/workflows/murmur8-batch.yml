# Builds features on a machine each, and lands them on the branch that the workflow is started on.
# A wave holds the features that depend only on earlier waves. One that has a failure is the last.
name: murmur8 batch

on:
  workflow_dispatch:
    inputs:
      features:
        description: Slugs, separated by spaces. Leave it empty for the backlog's ready rows.
        type: string
        default: ""

permissions: {}

concurrency: murmur8-batch-${{ github.ref }}

env:
  PROJECT: "."
  MURMUR8_SOURCE: ${{ vars.MURMUR8_SOURCE }}
  MURMUR8_COMMIT: ${{ vars.MURMUR8_COMMIT }}

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    defaults:
      run:
        shell: bash
        working-directory: ${{ env.PROJECT }}
    outputs:
      waves: ${{ steps.plan.outputs.waves }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: bash "$GITHUB_WORKSPACE/.github/murmur8-setup.sh" agent
      - name: Plan the waves
        id: plan
        env:
          FEATURES: ${{ inputs.features }}
        run: |
          read -ra names <<<"$FEATURES"
          if ((${#names[@]})); then names=(-- "${names[@]}"); else names=(--backlog); fi
          plan=$(murmur8 murm --dry-run --json --no-validate "${names[@]}")
          problems=$(jq -r '.problems[], (.conversations[] | "\(.) needs a conversation. Commit its spec and the system spec, or a backlog row."),
            (.waves[4:][][] | "\(.) is past the fourth wave. Leave it for another batch.")' <<<"$plan")
          if [ -n "$problems" ]; then echo "$problems" >&2; exit 1; fi
          echo "waves=$(jq -c .waves <<<"$plan")" >>"$GITHUB_OUTPUT"

  wave-1:
    needs: plan
    if: fromJSON(needs.plan.outputs.waves)[0]
    permissions:
      contents: write
    uses: ./.github/workflows/murmur8-wave.yml
    with:
      wave: 1
      slugs: ${{ toJSON(fromJSON(needs.plan.outputs.waves)[0]) }}
    secrets:
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

  wave-2:
    needs: [plan, wave-1]
    if: fromJSON(needs.plan.outputs.waves)[1]
    permissions:
      contents: write
    uses: ./.github/workflows/murmur8-wave.yml
    with:
      wave: 2
      slugs: ${{ toJSON(fromJSON(needs.plan.outputs.waves)[1]) }}
    secrets:
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

  wave-3:
    needs: [plan, wave-2]
    if: fromJSON(needs.plan.outputs.waves)[2]
    permissions:
      contents: write
    uses: ./.github/workflows/murmur8-wave.yml
    with:
      wave: 3
      slugs: ${{ toJSON(fromJSON(needs.plan.outputs.waves)[2]) }}
    secrets:
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

  wave-4:
    needs: [plan, wave-3]
    if: fromJSON(needs.plan.outputs.waves)[3]
    permissions:
      contents: write
    uses: ./.github/workflows/murmur8-wave.yml
    with:
      wave: 4
      slugs: ${{ toJSON(fromJSON(needs.plan.outputs.waves)[3]) }}
    secrets:
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
