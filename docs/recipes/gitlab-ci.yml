stages: [build, plan, comment, deploy]

tfwitness:
  stage: build
  image: golang:1
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    CGO_ENABLED: "0"
  script:
    # Pin a release.
    - GOBIN="$CI_PROJECT_DIR/.tools" go install github.com/tfwitness/tfwitness/cmd/tfwitness@latest
  artifacts:
    paths: [.tools/]

plan:
  stage: plan
  image:
    name: hashicorp/terraform:1.15
    entrypoint: [""]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # tfwitness tells an edit from a value that did not hold by the earlier commits.
    GIT_DEPTH: "0"
  script:
    - .tools/tfwitness init -input=false
    - .tools/tfwitness --why --report comment.md plan -input=false -lock=false
  artifacts:
    paths: [comment.md]

# Set COMMENT_TOKEN to a project access token with the scope api. The job's own token cannot comment.
comment:
  stage: comment
  image: curlimages/curl
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - >-
      curl --fail --silent --output /dev/null --header "PRIVATE-TOKEN: $COMMENT_TOKEN" --data-urlencode body@comment.md
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"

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
