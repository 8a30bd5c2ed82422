# Server-side configuration. tfwitness has to be in the Atlantis image.
# Its findings follow the engine's output in Atlantis's own comment.
repos:
  - id: /.*/
    workflow: tfwitness

workflows:
  tfwitness:
    plan:
      steps:
        - init
        # A pull request must not choose the engine, so it is named here. An engine that
        # Atlantis downloaded has its version in its name; the one on PATH does not.
        - env: &engine
            name: TFWITNESS_ENGINE
            command: >-
              command -v "$ATLANTIS_TERRAFORM_DISTRIBUTION$ATLANTIS_TERRAFORM_VERSION" ||
              command -v "$ATLANTIS_TERRAFORM_DISTRIBUTION"
        # Put this on the volume that outlives the server.
        - env: &history
            name: TFWITNESS_HISTORY_DIR
            value: /atlantis-data/tfwitness-history
        - run: tfwitness plan -input=false -no-color -out "$PLANFILE"
    apply:
      steps:
        - env: *engine
        - env: *history
        # Only the built-in apply step removes the plan, which would otherwise be applied again.
        - run: tfwitness apply -input=false -no-color "$PLANFILE" && rm "$PLANFILE"
