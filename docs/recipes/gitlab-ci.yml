stages: [build, deploy]

tfwitness:
  stage: build
  image: golang:1
  variables:
    CGO_ENABLED: "0"
  script:
    # Pin a release.
    - GOBIN="$CI_PROJECT_DIR/.tools" go install github.com/tfwitness/tfwitness/cmd/tfwitness@latest
  artifacts:
    paths: [.tools/]

apply:
  stage: deploy
  image:
    name: hashicorp/terraform:1.15
    entrypoint: [""]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    TFWITNESS_REPORT: tfwitness.xml
    TFWITNESS_FAIL_ON: warning
    TFWITNESS_HISTORY_DIR: "{repo}/.tfwitness-history"
  cache:
    key: tfwitness-history
    paths: [.tfwitness-history/]
    when: always
  script:
    - .tools/tfwitness init -input=false
    # Stops before a resource is replaced by a change that did not hold the last time.
    - .tools/tfwitness --fail-on error plan -input=false -out=tfplan || exit 1
    - .tools/tfwitness apply -input=false tfplan
  # Status 3 means that the apply succeeded and there are findings.
  allow_failure:
    exit_codes: [3]
  artifacts:
    when: always
    reports:
      junit: tfwitness.xml
