# For a repository that holds one module. It checks the module's inputs and what the pull request
# breaks for callers, and runs the module's own tests through tfwitness.
name: module

on: pull_request

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The checkout is a merge commit, whose first parent is the base branch.
          fetch-depth: 2
      - uses: opentofu/setup-opentofu@v2
        with:
          tofu_wrapper: false
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      # Pin a release.
      - run: go install github.com/tfwitness/tfwitness/cmd/tfwitness@latest
      - run: tfwitness init -input=false -backend=false
      - run: tfwitness check --since HEAD^ --fail-on warning
      # Log in to your test account here, as you do for `tofu test`.
      - run: tfwitness --fail-on warning test
