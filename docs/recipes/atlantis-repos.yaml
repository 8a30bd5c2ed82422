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
        - plan
    apply:
      steps:
        # A pull request must not choose the engine, so it is named here.
        - run: >-
            tfwitness --engine "terraform${ATLANTIS_TERRAFORM_VERSION}"
            apply -input=false -no-color "$PLANFILE"
