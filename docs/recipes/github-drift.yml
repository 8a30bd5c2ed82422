# Fails every morning on which somebody has changed an object by hand. An edit that is still to be applied fails nothing.
# Add your own cloud credentials. They need only read.
name: drift

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: opentofu/setup-opentofu@v2
        with:
          tofu_wrapper: false
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      # Pin a release.
      - run: go install github.com/tfwitness/tfwitness/cmd/tfwitness@latest
      - run: tfwitness init -input=false
      - run: tfwitness --report "$RUNNER_TEMP/why.json" why -input=false
      # Once a refresh has put drift into the state, its cause is not-kept or unwritten. Findings that you have accepted do not count.
      - run: jq -e 'all(.findings[]; .cause | IN("drift", "not-kept", "unwritten") | not)' "$RUNNER_TEMP/why.json"
