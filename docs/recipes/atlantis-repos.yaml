# Server-side configuration. tfwitness has to be in the Atlantis image.
# Its findings, and the explanation of the plan, follow the engine's output in Atlantis's own comment.
#
# A run step gets none of what the built-in plan and apply steps do, so these steps do it themselves:
# they select the project's workspace, read env/WORKSPACE.tfvars, and pass on the comment's arguments.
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
        - run: |
            set -e
            export TF_IN_AUTOMATION=true
            if [ "$(tfwitness workspace show)" != "$WORKSPACE" ]; then
              tfwitness workspace select -no-color "$WORKSPACE" >/dev/null 2>&1 ||
                tfwitness workspace new -no-color "$WORKSPACE" >/dev/null
            fi
            # COMMENT_ARGS has a backslash before each character, and a bare comma between arguments.
            set --
            rest=$COMMENT_ARGS
            argument=
            while [ -n "$rest" ]; do
              case $rest in
                ,*) set -- "$@" "$argument"; argument=; rest=${rest#,} ;;
                *) rest=${rest#\\}; argument=$argument${rest%"${rest#?}"}; rest=${rest#?} ;;
              esac
            done
            if [ -n "$COMMENT_ARGS" ]; then set -- "$@" "$argument"; fi
            if [ -f "env/$WORKSPACE.tfvars" ]; then set -- "$@" -var-file "env/$WORKSPACE.tfvars"; fi
            tfwitness --why plan -input=false -refresh -no-color -out "$PLANFILE" "$@"
    apply:
      steps:
        - env: *engine
        - env: *history
        - run: |
            set -e
            export TF_IN_AUTOMATION=true
            if [ "$(tfwitness workspace show)" != "$WORKSPACE" ]; then
              tfwitness workspace select -no-color "$WORKSPACE" >/dev/null
            fi
            set --
            rest=$COMMENT_ARGS
            argument=
            while [ -n "$rest" ]; do
              case $rest in
                ,*) set -- "$@" "$argument"; argument=; rest=${rest#,} ;;
                *) rest=${rest#\\}; argument=$argument${rest%"${rest#?}"}; rest=${rest#?} ;;
              esac
            done
            if [ -n "$COMMENT_ARGS" ]; then set -- "$@" "$argument"; fi
            # The engine would apply the whole saved plan, whatever -target says.
            for argument in "$@"; do
              case $argument in
                -target | -target=* | --target | --target=*)
                  echo "A saved plan cannot be applied with -target. Give -target to atlantis plan."
                  exit 1 ;;
              esac
            done
            status=0
            tfwitness apply -input=false -no-color "$@" "$PLANFILE" || status=$?
            # Only the built-in apply step removes the plan. Status 3 is a successful apply with findings.
            if [ "$status" = 0 ] || [ "$status" = 3 ]; then rm "$PLANFILE"; fi
            exit "$status"
