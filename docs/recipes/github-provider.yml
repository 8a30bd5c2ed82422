# For a provider's repository. It runs the acceptance tests through tfwitness, and probes the
# examples with the new build. Replace acme with your provider's name.
name: provider

on: pull_request

permissions:
  contents: read

env:
  TFWITNESS_ENGINE: terraform
  TFWITNESS_FAIL_ON: warning

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - uses: actions/setup-go@v5
        with:
          go-version: stable
      # Pin a release.
      - run: go install github.com/tfwitness/tfwitness/cmd/tfwitness@latest
      # Start your test server, or log in to a sandbox account, here.
      - name: Acceptance tests
        run: TF_ACC=1 TF_ACC_TERRAFORM_PATH="$(command -v tfwitness)" go test ./...
      - name: Build the provider
        run: |
          go build -o "$RUNNER_TEMP/build/terraform-provider-acme" .
          cat >"$RUNNER_TEMP/dev.tfrc" <<END
          provider_installation {
            dev_overrides {
              "example.com/me/acme" = "$RUNNER_TEMP/build"
            }
            direct {}
          }
          END
      # known-faults.json is a report of an earlier probe that you have committed. Only new faults fail the job.
      - name: Probe the examples
        run: tfwitness probe -auto-approve --recursive examples --budget 30m --baseline known-faults.json --bug-reports bugs
        env:
          TF_CLI_CONFIG_FILE: ${{ runner.temp }}/dev.tfrc
      - if: ${{ failure() }}
        uses: actions/upload-artifact@v4
        with:
          name: bug-reports
          path: bugs
