# Tells the control plane that this environment's manifests changed, and which of its commits
# was promoted, if any. Where the environment has member clusters, health-gate.yaml does that once
# they are healthy. Do not filter by path: a promotion may change only the tracking file.
name: check-promote

on:
  push:
    branches:
      - "<%= it.environment %>"

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  notify:
    if: ${{ !github.event.deleted }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: write
      contents: read
      pull-requests: read
    env:
      ENVIRONMENT: "<%= it.environment %>"
      CONTROL_PLANE: "<%= it.controlPlane %>"
    steps:
      - name: Find the promoted commit
        id: find
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # GitHub can take a moment to associate a merge with its pull request.
          for pause in 0 2 5; do
            sleep "$pause"
            labelled=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" --jq '
              .[] | select(.merged_at != null and .base.ref == env.ENVIRONMENT)
                  | any(.labels[]; .name == "promoted")')
            [[ -z $labelled ]] || break
          done
          if [[ $labelled != *true* ]]; then
            echo "No merged pull request labelled promoted is behind this push."
            exit 0
          fi

          file=.github/tracking/Promoted_Commit_Id
          commit=$(gh api "repos/$GITHUB_REPOSITORY/contents/$file?ref=$GITHUB_SHA" --jq .content | base64 --decode)
          if [[ ! $commit =~ ^[0-9a-f]{40}$ ]]; then
            echo "::error::$file does not hold a full commit id."
            exit 1
          fi
          echo "commit=$commit" >> "$GITHUB_OUTPUT"

      - name: Start the health gate
        id: gate
        if: steps.find.outputs.commit != ''
        env:
          GH_TOKEN: ${{ github.token }}
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
          VARIABLES: ${{ toJSON(vars) }}
        run: |
          members=$(python3 - <<'PYTHON'
          # inline: list_members.py
          PYTHON
          )
          if [[ -z $members ]]; then
            echo "$ENVIRONMENT has no members, so health is not checked."
            exit 0
          fi
          if ! error=$(gh api --silent "repos/$GITHUB_REPOSITORY/contents/.github/workflows/health-gate.yaml" 2>&1); then
            if [[ $error != *"HTTP 404"* ]]; then
              echo "::error::Could not look for health-gate.yaml, so nothing was promoted. Re-run this job. $error"
              exit 1
            fi
            echo "::warning::The default branch has no health-gate.yaml, so health is not checked. Run kalypso-bootstrap upgrade."
            exit 0
          fi
          if ! gh api "repos/$GITHUB_REPOSITORY/actions/workflows/health-gate.yaml/dispatches" \
            -f "ref=$DEFAULT_BRANCH" -f "inputs[environment]=$ENVIRONMENT"; then
            echo "::error::Could not start health-gate.yaml, so nothing was promoted. Check that it is enabled, then re-run this job."
            exit 1
          fi
          echo "started=true" >> "$GITHUB_OUTPUT"

      - name: Notify the control plane
        if: steps.gate.outputs.started != 'true'
        env:
          GH_TOKEN: ${{ secrets.CONTROL_PLANE_TOKEN }}
          COMMIT: ${{ steps.find.outputs.commit }}
        run: |
          if ! gh api "repos/$CONTROL_PLANE/actions/workflows/check-promote.yaml/dispatches" \
            -f ref=main \
            -f "inputs[environment]=$ENVIRONMENT" \
            -f "inputs[commit_id]=$GITHUB_SHA" \
            -f "inputs[promoted_commit_id]=$COMMIT"; then
            echo "::error::Could not notify $CONTROL_PLANE. Check that the secret CONTROL_PLANE_TOKEN is set, has not expired and may write its Actions, then re-run this job."
            exit 1
          fi
