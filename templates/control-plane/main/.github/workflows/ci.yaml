# Checks the manifests of main, and sends each push that passes to the first environment.
name: ci

on:
  push:
    branches: [main]
  pull_request:
    branches: [main]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: read
    steps:
      # Plain git, because an organization may forbid actions, or demand that they are pinned.
      - name: Check out the commit
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git init --quiet
          # shellcheck disable=SC2016 # git expands the token, which keeps it off the disk
          git -c credential.helper= -c credential.helper='!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f' \
            fetch --quiet --depth 1 "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_SHA"
          git checkout --quiet FETCH_HEAD

      - name: Check the manifests
        run: |
          if ! python3 -c 'import yaml' 2> /dev/null; then
            python3 -m pip install --quiet --target "$RUNNER_TEMP/python" 'PyYAML==6.*'
            export PYTHONPATH=$RUNNER_TEMP/python
          fi

          # What Flux will see. .sourceignore has the syntax of .gitignore, so an empty index lists it.
          git init --quiet --bare "$RUNNER_TEMP/empty.git"
          git --git-dir "$RUNNER_TEMP/empty.git" --work-tree . ls-files -z --others \
            --exclude-per-directory .sourceignore > "$RUNNER_TEMP/files"

          python3 - "$RUNNER_TEMP/files" <<'PYTHON'
          # inline: check_manifests.py
          PYTHON

  promote:
    needs: check
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      actions: write
    steps:
      - name: Promote to the first environment
        env:
          GH_TOKEN: ${{ github.token }}
          ENVIRONMENT: ${{ vars.FIRST_ENVIRONMENT }}
        run: |
          if [[ ! $ENVIRONMENT =~ ^[a-z0-9]{1,63}$ ]]; then
            echo "::error::Set the repository variable FIRST_ENVIRONMENT to the name of the first environment."
            exit 1
          fi
          gh api "repos/$GITHUB_REPOSITORY/actions/workflows/cd.yaml/dispatches" \
            -f ref=main -f "inputs[environment]=$ENVIRONMENT" -f "inputs[promoted_commit_id]=$GITHUB_SHA"
