# Plans each pull request, and keeps one comment that explains the plan.
# Add your own cloud credentials.
name: plan

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # tfwitness tells an edit from a value that did not hold by the earlier commits.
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
      - run: tfwitness --why --report "$RUNNER_TEMP/comment.md" plan -input=false -lock=false
      # The token of a pull request from a fork cannot comment. The job summary still has the explanation.
      - if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        run: |
          if [ -f "$RUNNER_TEMP/comment.md" ]; then
            gh pr comment "$NUMBER" --body-file "$RUNNER_TEMP/comment.md" --edit-last --create-if-none
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
