# Checks the modules in a repository, and comments on what the pull request adds. Old findings
# fail nothing. It needs no cloud credentials.
name: check

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  check:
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
      # A module that has no lock file of its own uses the providers of the nearest folder above that has one.
      - run: |
          tfwitness init -input=false -backend=false
          git ls-files '*/.terraform.lock.hcl' | while IFS= read -r lock; do
            tfwitness -chdir="$(dirname "$lock")" init -input=false -backend=false
          done
      - run: tfwitness check --recursive --since HEAD^ --fail-on warning --report comment.md
      # The token of a pull request from a fork cannot comment. Annotations still show.
      - if: ${{ !cancelled() && hashFiles('comment.md') != '' && !github.event.pull_request.head.repo.fork }}
        run: gh pr comment "$NUMBER" --body-file comment.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
