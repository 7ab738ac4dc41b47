# Holds a promoted commit in an environment until all its member clusters report it healthy.
#
# A run with only an environment judges that branch's newest promoted merge. One such run goes at a
# time, and any can stand in for another, so it does no harm that GitHub drops queued ones. A run
# for an override or for a member's report does its own small part, and then starts such a run.
name: health-gate
run-name: Health gate for ${{ inputs.environment || github.event.context }}

on:
  workflow_dispatch:
    inputs:
      environment:
        description: Environment whose newest promoted merge is judged
        required: true
        type: string
      override:
        description: To promote whatever the members report, give the reason
        required: false
        type: string
      promoted_commit_id:
        description: With override, refuse unless this is the control-plane commit that was merged
        required: false
        type: string
  status:

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  gate:
    if: >-
      github.event_name == 'workflow_dispatch' ||
      (startsWith(github.event.context, 'kalypso/member/') &&
      github.event.state == 'success' && github.event.description == 'reconciliation succeeded')
    runs-on: ubuntu-latest
    timeout-minutes: 20
    concurrency:
      group: health-gate-${{ github.event.sha || (inputs.override && github.run_id) || inputs.environment }}
      cancel-in-progress: false
    permissions:
      actions: write
      contents: read
      pull-requests: read
      statuses: write
    steps:
      - name: Judge the members' reports
        env:
          GH_TOKEN: ${{ github.token }}
          CONTROL_PLANE: "<%= it.controlPlane %>"
          CONTROL_PLANE_TOKEN: ${{ secrets.CONTROL_PLANE_TOKEN }}
          ENVIRONMENT: ${{ inputs.environment }}
          OVERRIDE: ${{ inputs.override }}
          EXPECTED: ${{ inputs.promoted_commit_id }}
          ACTOR: ${{ github.triggering_actor || github.actor }}
          REPORT: ${{ github.event.context }}
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
          # A job's token may not list variables through the API.
          VARIABLES: ${{ toJSON(vars) }}
        run: |
          exec python3 -u - <<'PYTHON'
          # inline: health_gate.py
          PYTHON
