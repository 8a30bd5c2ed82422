# Applies two root modules, then merges their findings into code scanning.
# Add your own cloud credentials to the apply job.
name: apply

on:
  push:
    branches: [main]

permissions:
  contents: read

env:
  # Pin a release.
  TFWITNESS_MODULE: github.com/tfwitness/tfwitness/cmd/tfwitness@latest

jobs:
  apply:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        root: [live/network, live/app]
    env:
      ROOT: ${{ matrix.root }}
      TFWITNESS_REPORT: "{repo}/reports/{root}.json"
      TFWITNESS_HISTORY_DIR: "{repo}/.tfwitness-history"
    steps:
      - uses: actions/checkout@v4
      - uses: opentofu/setup-opentofu@v2
        with:
          tofu_wrapper: false
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: go install "$TFWITNESS_MODULE"
      # A cache entry cannot be replaced, so each run saves its own and restores the newest.
      - uses: actions/cache/restore@v4
        id: history
        with:
          path: .tfwitness-history
          key: tfwitness-${{ matrix.root }}:${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: "tfwitness-${{ matrix.root }}:"
      - run: tfwitness -chdir="$ROOT" init -input=false
      # Stops before a resource is replaced by a change that did not hold the last time.
      - run: tfwitness --fail-on error -chdir="$ROOT" plan -input=false -out="$RUNNER_TEMP/tfplan"
      # Findings show as annotations and in the job summary.
      - run: tfwitness -chdir="$ROOT" apply -input=false "$RUNNER_TEMP/tfplan"
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: .tfwitness-history
          key: ${{ steps.history.outputs.cache-primary-key }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: tfwitness-${{ strategy.job-index }}
          path: reports/

  report:
    needs: apply
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      actions: read # Only a private repository needs this.
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: go install "$TFWITNESS_MODULE"
      - uses: actions/download-artifact@v4
        with:
          pattern: tfwitness-*
          path: reports
      - run: tfwitness report reports --report tfwitness.sarif --fail-on warning --annotate=false
      - if: ${{ !cancelled() && hashFiles('tfwitness.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: tfwitness.sarif
