# Promotes one commit of main into one environment, by pinning it on the environment's branch.
name: cd
run-name: Promote ${{ inputs.promoted_commit_id }} to ${{ inputs.environment }}

on:
  workflow_dispatch:
    inputs:
      environment:
        description: Environment to promote into
        required: true
        type: string
      promoted_commit_id:
        description: Full id of a commit of main
        required: true
        type: string
      rollback:
        description: Allow a commit older than the one the environment has
        required: false
        default: false
        type: boolean

permissions: {}

defaults:
  run:
    shell: bash

env:
  ENVIRONMENT: ${{ inputs.environment }}
  COMMIT: ${{ inputs.promoted_commit_id }}

jobs:
  # A job of its own, because GitHub creates any environment that a job names, mistyped or not.
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: read
    steps:
      - name: Check the inputs
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          fail() { echo "::error::$1"; exit 1; }
          [[ $ENVIRONMENT =~ ^[a-z0-9]{1,63}$ && $ENVIRONMENT != main ]] ||
            fail "environment must be lowercase letters and digits, and not main."
          [[ $COMMIT =~ ^[0-9a-f]{40}$ ]] || fail "promoted_commit_id must be a full commit id."
          gh api --silent "repos/$GITHUB_REPOSITORY/contents/base-repo.yaml?ref=$ENVIRONMENT" ||
            fail "Could not read base-repo.yaml on branch $ENVIRONMENT. Is that an environment?"

  promote:
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 20
    environment: ${{ inputs.environment }}
    concurrency:
      group: promote-${{ inputs.environment }}
      cancel-in-progress: false
    permissions:
      contents: write
      statuses: write
    env:
      GH_TOKEN: ${{ github.token }}
      GITOPS: "<%= it.gitops %>"
    steps:
      - name: Clone the environment's branch
        env:
          NEXT: ${{ vars.NEXT_ENVIRONMENT || secrets.NEXT_ENVIRONMENT || vars[format('NEXT_ENVIRONMENT_{0}', inputs.environment)] }}
          WAIT: ${{ vars.SYNC_WAIT_SECONDS || '45' }}
        run: |
          fail() { echo "::error::$1"; exit 1; }
          [[ $NEXT =~ ^[a-z0-9]{0,63}$ ]] || fail "NEXT_ENVIRONMENT of $ENVIRONMENT is not an environment's name."
          [[ $WAIT =~ ^(0|[1-9][0-9]{0,2})$ ]] || fail "SYNC_WAIT_SECONDS must be a number from 0 to 999."
          printf '%s\n' "NEXT=$NEXT" "WAIT=$WAIT" >> "$GITHUB_ENV"

          # shellcheck disable=SC2016 # git expands the token, which keeps it off the disk
          git clone --quiet --branch "$ENVIRONMENT" \
            --config credential.helper='!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f' \
            --config user.name='github-actions[bot]' \
            --config user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" environment
          git -C environment merge-base --is-ancestor "$COMMIT" refs/remotes/origin/main ||
            fail "$COMMIT is not a commit of main."

          if ! python3 -c 'import yaml' 2> /dev/null; then
            python3 -m pip install --quiet --target "$RUNNER_TEMP/python" 'PyYAML==6.*'
            echo "PYTHONPATH=$RUNNER_TEMP/python" >> "$GITHUB_ENV"
          fi

      - name: Pin the commit
        id: pin
        working-directory: environment
        env:
          ROLLBACK: ${{ inputs.rollback }}
        run: |
          # Changes the pin alone, whatever the file's style, and prints the previous one.
          pin() {
            python3 - <<'PYTHON'
          # inline: pin_commit.py
          PYTHON
          }
          # Adds "merged" where check-promote.yaml set the state, which links to the GitOps commit.
          state() {
            gh api "repos/$GITHUB_REPOSITORY/commits/$1/status?per_page=100" --jq '
              .statuses[] | select(.context == "kalypso/" + env.ENVIRONMENT)
                | .state + (if .target_url // "" | test("/commit/[0-9a-f]{40}$") then " merged" else "" end)' || true
          }
          report() {
            gh api --silent "repos/$GITHUB_REPOSITORY/statuses/$1" -f "state=$2" -f "description=$3" \
              -f "context=kalypso/$ENVIRONMENT" \
              -f "target_url=$GITHUB_SERVER_URL/$GITOPS/pulls?q=is%3Apr+base%3A$ENVIRONMENT"
          }

          for attempt in 1 2 3; do
            previous=$(pin)
            [[ $previous != "$COMMIT" ]] || break
            [[ $previous =~ ^[0-9a-f]{40}$ ]] || previous=
            # Runs can overtake each other, and a new environment starts on an old commit.
            if [[ -n $previous && $ROLLBACK != true ]] && git merge-base --is-ancestor "$COMMIT" "$previous"; then
              echo "::notice::$ENVIRONMENT already has the later commit $previous. To go back, run again with rollback."
              exit 0
            fi
            git commit --quiet --message "Promote $COMMIT to $ENVIRONMENT" base-repo.yaml
            git push --quiet origin HEAD && break
            if ((attempt == 3)); then
              echo "::error::Could not push to $ENVIRONMENT. If the branch is protected, let this workflow push to it."
              exit 1
            fi
            git fetch --quiet
            git reset --quiet --hard '@{upstream}'
          done

          # Promoting the same commit again must not take back its success, or hide what the health gate found.
          current=$(state "$COMMIT")
          if [[ $current != success* && ($current != *merged || $previous != "$COMMIT") ]]; then
            report "$COMMIT" pending "Pinned; waiting for the GitOps pull request to be merged"
          fi
          # A commit that is merged and waits for health can still pass.
          if [[ -n $previous && $previous != "$COMMIT" && $(state "$previous") == pending ]]; then
            report "$previous" error "Superseded by ${COMMIT:0:7} before it was merged"
          fi
          echo "pinned=true" >> "$GITHUB_OUTPUT"

      # The scheduler does not watch the pin, so a commit that changes no manifest would get no
      # pull request. It does watch policies. Touch one, but only when Flux has had time to apply
      # the pinned commit: sooner, the pull request would carry the new id with the old manifests.
      - name: Wake the scheduler
        if: steps.pin.outputs.pinned == 'true'
        working-directory: environment
        run: |
          sleep "$WAIT"
          for attempt in 1 2 3; do
            git fetch --quiet
            git reset --quiet --hard '@{upstream}'
            cat > promotion.yaml <<YAML
          # Rewritten by the cd workflow on main. This policy selects nothing: a change to it makes the
          # scheduler notice the pin in base-repo.yaml. check-promote reads the annotation.
          apiVersion: scheduler.kalypso.io/v1alpha1
          kind: SchedulingPolicy
          metadata:
            name: kalypso-promotion
            annotations:
              kalypso.io/promotion: "$COMMIT to $ENVIRONMENT, next=$NEXT"
          spec:
            deploymentTargetSelector:
              labelSelector:
                matchExpressions:
                  - key: workload # every target has this label
                    operator: DoesNotExist
            clusterTypeSelector:
              labelSelector: {}
          YAML
            git add --force promotion.yaml
            git diff --cached --quiet && break
            git commit --quiet --message "Wake the scheduler for $COMMIT"
            git push --quiet origin HEAD && break
            if ((attempt == 3)); then
              echo "::error::Could not push promotion.yaml to $ENVIRONMENT. Re-run this job."
              exit 1
            fi
          done
          for file in kustomization.yaml kustomization.yml Kustomization; do
            if [[ -f $file ]] && ! grep --quiet --fixed-strings promotion.yaml "$file"; then
              echo "::warning::List promotion.yaml in $file on $ENVIRONMENT, or a commit that changes no manifest will stall."
            fi
          done

      - name: Report failure
        if: failure()
        run: |
          gh api --silent "repos/$GITHUB_REPOSITORY/statuses/$COMMIT" \
            -f state=failure -f "context=kalypso/$ENVIRONMENT" -f "description=The promotion failed" \
            -f "target_url=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
