# Started by the GitOps repository after each merge. If that merge promoted a commit of main,
# shows its outcome in the environment, and sends a success on to the next one.
name: check-promote
run-name: Merged in ${{ inputs.environment }}

on:
  workflow_dispatch:
    inputs:
      environment:
        description: Environment whose GitOps branch changed
        required: true
        type: string
      commit_id:
        description: Full id of the commit in the GitOps repository
        required: true
        type: string
      promoted_commit_id:
        description: Full id of the promoted commit of main; empty for a configuration change
        required: false
        type: string
      health_state:
        description: What the health gate found (pending, success, failure or error); empty if health was not checked
        required: false
        type: string
      health_description:
        description: The health gate's words for that
        required: false
        type: string

permissions: {}

defaults:
  run:
    shell: bash

env:
  ENVIRONMENT: ${{ inputs.environment }}
  COMMIT: ${{ inputs.promoted_commit_id }}

jobs:
  report:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: read
      contents: read
      statuses: write
    env:
      GH_TOKEN: ${{ github.token }}
      GITOPS: "<%= it.gitops %>"
      GITOPS_COMMIT: ${{ inputs.commit_id }}
      HEALTH: ${{ inputs.health_state }}
    outputs:
      promote: ${{ steps.outcome.outputs.promote }}
      enter: ${{ steps.link.outputs.enter }}
      recorded: ${{ steps.link.outputs.recorded }}
    steps:
      - name: Check the inputs
        run: |
          fail() { echo "::error::$1"; exit 1; }
          [[ $ENVIRONMENT =~ ^[a-z0-9]{1,63}$ && $ENVIRONMENT != main ]] ||
            fail "environment must be lowercase letters and digits, and not main."
          [[ $GITOPS_COMMIT =~ ^[0-9a-f]{40}$ ]] || fail "commit_id must be a full commit id."
          [[ $COMMIT =~ ^([0-9a-f]{40})?$ ]] || fail "promoted_commit_id must be a full commit id, or empty."
          [[ $HEALTH =~ ^(pending|success|failure|error)?$ ]] ||
            fail "health_state must be pending, success, failure, error, or empty."
          [[ -n $COMMIT ]] || echo "Only the configuration of $ENVIRONMENT changed: there is nothing to promote."

      - name: Report the outcome
        id: outcome
        if: inputs.promoted_commit_id != ''
        env:
          DESCRIPTION: ${{ inputs.health_description }}
          ATTEMPT: ${{ github.run_attempt }}
          LC_ALL: C.UTF-8
        run: |
          export LINK="$GITHUB_SERVER_URL/$GITOPS/commit/$GITOPS_COMMIT"
          report() {
            gh api --silent "repos/$GITHUB_REPOSITORY/statuses/$COMMIT" -f "state=$1" \
              -f "description=${2:0:140}" -f "context=kalypso/$ENVIRONMENT" -f "target_url=$LINK"
          }
          # Messages can be late or repeated. For one merge, a success outranks everything, and
          # anything outranks pending. Prints the newest status that outranks or repeats this message.
          outranking() {
            gh api --paginate "repos/$GITHUB_REPOSITORY/commits/$COMMIT/statuses?per_page=100" --jq '
              .[] | select(.context == "kalypso/" + env.ENVIRONMENT and .target_url == env.LINK)
                  | select(.state == "success" or (env.HEALTH == "pending" and .state != "pending"))
                  | "\(.state) \(.description)"' | sort --stable --key 1,1r | sed -n 1p
          }

          if [[ -z $HEALTH ]]; then
            report success "Merged; health was not checked"
            echo "promote=true" >> "$GITHUB_OUTPUT"
            exit 0
          fi
          earlier=$(outranking)
          if [[ -n $earlier && ($HEALTH != success || ${ATTEMPT:-1} == 1) ]]; then
            echo "This merge already has the state ${earlier%% *}."
            exit 0
          fi
          report "$HEALTH" "$DESCRIPTION"
          if [[ $HEALTH == success ]]; then
            echo "promote=true" >> "$GITHUB_OUTPUT"
            exit 0
          fi
          # Another run may have reported in the meantime.
          earlier=$(outranking)
          [[ -z $earlier ]] || report "${earlier%% *}" "${earlier#* }"

      # Only a job inside a GitHub environment can read its NEXT_ENVIRONMENT, and entering a
      # protected one would ask its reviewers again. For those, use what cd.yaml recorded there.
      - name: Decide where to read the next environment
        id: link
        if: steps.outcome.outputs.promote == 'true'
        run: |
          gates=$(gh api "repos/$GITHUB_REPOSITORY/environments/$ENVIRONMENT" \
            --jq '[.protection_rules[]? | select(.type != "branch_policy")] | length' 2>&1) || true
          if [[ $gates == *"HTTP 404"* ]]; then
            echo "$ENVIRONMENT has no GitHub environment."
            exit 0
          fi
          if [[ $gates != 0 ]]; then
            record=$(gh api "repos/$GITHUB_REPOSITORY/contents/promotion.yaml?ref=$ENVIRONMENT" \
              --jq .content | base64 --decode) || true
            pattern="kalypso.io/promotion: .?$COMMIT to $ENVIRONMENT, next=([a-z0-9]*)"
            if [[ $record =~ $pattern ]]; then
              echo "recorded=${BASH_REMATCH[1]}" >> "$GITHUB_OUTPUT"
              exit 0
            fi
          fi
          echo "enter=$ENVIRONMENT" >> "$GITHUB_OUTPUT"

  next:
    needs: report
    if: needs.report.outputs.promote == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    # An empty name means no environment.
    environment: ${{ needs.report.outputs.enter }}
    permissions:
      actions: write
    steps:
      - name: Promote to the next environment
        env:
          GH_TOKEN: ${{ github.token }}
          NEXT: ${{ needs.report.outputs.recorded || vars.NEXT_ENVIRONMENT || secrets.NEXT_ENVIRONMENT || vars[format('NEXT_ENVIRONMENT_{0}', inputs.environment)] }}
        run: |
          if [[ -z $NEXT ]]; then
            echo "$ENVIRONMENT is the end of the chain."
            exit 0
          fi
          if [[ ! $NEXT =~ ^[a-z0-9]{1,63}$ || $NEXT == "$ENVIRONMENT" ]]; then
            echo "::error::NEXT_ENVIRONMENT of $ENVIRONMENT must name another environment."
            exit 1
          fi
          gh api "repos/$GITHUB_REPOSITORY/actions/workflows/cd.yaml/dispatches" \
            -f ref=main -f "inputs[environment]=$NEXT" -f "inputs[promoted_commit_id]=$COMMIT"
