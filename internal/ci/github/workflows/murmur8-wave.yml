# One wave of murmur8-batch.yml. The jobs that run an agent or its code can only read the repository,
# and hand their commits on as git bundles. The job that can write runs nothing but git and jq.
name: murmur8 wave

on:
  workflow_call:
    inputs:
      wave:
        type: number
        required: true
      slugs:
        description: A JSON list
        type: string
        required: true
    secrets:
      ANTHROPIC_API_KEY:
        required: true

permissions: {}

env:
  PROJECT: "."
  MURMUR8_SOURCE: ${{ vars.MURMUR8_SOURCE }}
  MURMUR8_COMMIT: ${{ vars.MURMUR8_COMMIT }}
  SLUGS: ${{ inputs.slugs }}

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        slug: ${{ fromJSON(inputs.slugs) }}
    env:
      SLUG: ${{ matrix.slug }}
    defaults:
      run:
        shell: bash
        working-directory: ${{ env.PROJECT }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.ref }} # as the last wave has left it
          fetch-depth: 0
          persist-credentials: false
      - run: bash "$GITHUB_WORKSPACE/.github/murmur8-setup.sh" agent
      - name: Build the feature
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          mkdir "$RUNNER_TEMP/out"
          git switch --create "feature/$SLUG"
          murmur8 murm --sequential --yes -- "$SLUG"
          git bundle create "$RUNNER_TEMP/out/$SLUG.bundle" "$GITHUB_REF..feature/$SLUG"
      - name: Keep what is unfinished
        if: failure()
        run: |
          git add --all
          git diff --cached --binary >"$RUNNER_TEMP/out/$SLUG.unfinished.patch"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: wave-${{ inputs.wave }}-feature-${{ strategy.job-index }}
          path: ${{ runner.temp }}/out
          overwrite: true

  land:
    needs: build
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: read
    defaults:
      run:
        shell: bash
        working-directory: ${{ env.PROJECT }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.ref }}
          fetch-depth: 0
          persist-credentials: false
      - run: bash "$GITHUB_WORKSPACE/.github/murmur8-setup.sh" agent
      - uses: actions/download-artifact@v4
        with:
          pattern: wave-${{ inputs.wave }}-feature-*
          path: ${{ runner.temp }}/in
          merge-multiple: true
      - name: Land through the merge queue
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          mkdir "$RUNNER_TEMP/out"
          built=() status=0 before=$(git rev-parse HEAD)
          while read -r slug; do
            [ -f "$RUNNER_TEMP/in/$slug.bundle" ] || continue
            git fetch "$RUNNER_TEMP/in/$slug.bundle" "feature/$slug:feature/$slug"
            built+=("$slug")
          done < <(jq -r '.[]' <<<"$SLUGS")
          if ((${#built[@]})); then murmur8 murm land --yes -- "${built[@]}" || status=$?; fi
          if [ "$(git rev-parse HEAD)" != "$before" ]; then git bundle create "$RUNNER_TEMP/out/base.landed" "$before..$GITHUB_REF"; fi
          exit "$status"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: wave-${{ inputs.wave }}-landed
          path: ${{ runner.temp }}/out
          overwrite: true

  push:
    needs: land
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.ref }}
          fetch-depth: 0
      - uses: actions/download-artifact@v4
        with:
          pattern: wave-${{ inputs.wave }}-*
          path: ${{ runner.temp }}/in
          merge-multiple: true
      # Never by force: if the base has moved since it was tested, the features' branches remain for `murmur8 murm land`.
      - name: Push the branches
        run: |
          status=0
          push() { [ ! -f "$1" ] || { git fetch "$1" "$2" && git push origin "FETCH_HEAD:$2"; } || status=1; }
          while read -r slug; do push "$RUNNER_TEMP/in/$slug.bundle" "refs/heads/feature/$slug"; done < <(jq -r '.[]' <<<"$SLUGS")
          push "$RUNNER_TEMP/in/base.landed" "$GITHUB_REF"
          exit "$status"
