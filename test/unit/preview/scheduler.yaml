# What kalypso-scheduler, built from commit 1f5fef0, committed for each control plane of cases.ts.
# "fails" means that it opened no pull request. The tracking file, and the text of READMEs, are left out.
values:
  edge/README.md: null
  edge/app-web/namespace.yaml: |
    name: values-edge-app-web
  edge/app-web/platform-config.yaml: |
    BANNER:
        Note: hello
    BROKEN: '[1, 2'
    EMPTY: ""
    FLAG: "yes"
    JSON:
        a: 1
    NESTED:
        Day: "2024-01-02"
        Open: true
        Version: 1.1
    OWNER: team-app
    QUOTE: ""
    QUOTED: '{"a": 1}'
    TAG:
        - beta
    VERSION: "1.10"
    WHERE: 'values'
    ZIP: "01234"
  edge/app-web/reconciler.yaml: |
    name: values-edge-app-web
merging:
  edge/README.md: null
  edge/app-web/namespace.yaml: |
    name: merging-edge-app-web
  edge/app-web/platform-config.yaml: |
    KIND: text
    LIST:
        - k: 1
          name: a
          v: 2
        - name: a
          v: 2
        - u: 1
          w: 1
        - 1
        - name: c
          v: 3
        - 1
    MAP:
        gone: null
        x:
            deep: 2
            kept: 1
  edge/app-web/reconciler.yaml: |
    name: merging-edge-app-web
listnames: fails
labels:
  core/README.md: null
  core/app-web/namespace.yaml: |
    name: labels-core-app-web
  core/app-web/platform-config.yaml: |
    EMPTY: x
    KEY: all
    TARGET: x
    URL: any
    US: us
  core/app-web/reconciler.yaml: |
    name: labels-core-app-web
  edge/README.md: null
  edge/app-web/namespace.yaml: |
    name: labels-edge-app-web
  edge/app-web/platform-config.yaml: |
    BOTH: x
    EMPTY: x
    KEY: all
    TARGET: x
    TYPE: x
    URL: eu
  edge/app-web/reconciler.yaml: |
    name: labels-edge-app-web
selectors:
  bare/README.md: null
  bare/app-job/namespace.yaml: ''
  bare/app-job/reconciler.yaml: ''
  core/README.md: null
  core/app-web/namespace.yaml: ''
  core/app-web/reconciler.yaml: ''
  core/db-main/namespace.yaml: ''
  core/db-main/reconciler.yaml: ''
  edge/README.md: null
  edge/app-web/namespace.yaml: ''
  edge/app-web/reconciler.yaml: ''
  idle/README.md: null
data:
  edge/README.md: null
  edge/app-web/namespace.yaml: ''
  edge/app-web/platform-config.yaml: |
    kept: own
    kustomize.toolkit.fluxcd.io/name: data-team
    kustomize.toolkit.fluxcd.io/namespace: flux-system
    tier: shared
    workload: app
    workspace: team
    ---
    all: "{app-web data-edge-app-web data team app map[kept:own kustomize.toolkit.fluxcd.io/name:data-team kustomize.toolkit.fluxcd.io/namespace:flux-system tier:shared workload:app workspace:team] map[] edge map[FROM:a team]}"
    empty: {}
  edge/app-web/reconciler.yaml: ''
layout:
  edge/README.md: null
  edge/app-web/namespace.yaml: ' '
  edge/app-web/platform-config.sh: export SET=earlier <no value> �
  edge/app-web/reconciler.yaml: |
    a: 1---
    b: 2
handwritten:
  edge/README.md: null
  edge/manual/namespace.yaml: |
    name: handwritten-edge-manual
  edge/manual/platform-config.yaml: |
    {}
  edge/manual/reconciler.yaml: |
    name: handwritten-edge-manual
unlabelled: fails
badtarget:
  edge/README.md: null
  edge/app-a/namespace.yaml: |
    name: badtarget-edge-app-a
  edge/app-a/platform-config.yaml: |
    {}
  edge/app-a/reconciler.yaml: |
    name: badtarget-edge-app-a
longtarget: fails
collision: fails
samename: fails
notemplate: fails
unclosed: fails
nofunction: fails
nofield: fails
valuefails: fails
notyaml:
  edge/README.md: null
  edge/app-web/namespace.yaml: ''
  edge/app-web/platform-config.yaml: |
    a: b: c
  edge/app-web/reconciler.yaml: ''
toolarge: fails
unused:
  edge/README.md: null
  edge/app-web/namespace.yaml: ''
  edge/app-web/reconciler.yaml: ''
required: fails
number:
  edge/README.md: null
  edge/app-web/namespace.yaml: ''
  edge/app-web/reconciler.yaml: ''
numbertext: fails
boolean: fails
nested:
  edge/README.md: null
  edge/app-web/namespace.yaml: ''
  edge/app-web/reconciler.yaml: ''
nullkey: fails
infinite: fails
unrendered:
  edge/README.md: null
  edge/app-web/namespace.yaml: ''
  edge/app-web/reconciler.yaml: ''
notjson: fails
badtype: fails
lookahead: fails
format: fails
otherformat:
  edge/README.md: null
  edge/app-web/namespace.yaml: ''
  edge/app-web/reconciler.yaml: ''
reference:
  edge/README.md: null
  edge/app-web/namespace.yaml: ''
  edge/app-web/reconciler.yaml: ''
exclusive: fails
draft4:
  edge/README.md: null
  edge/app-web/namespace.yaml: ''
  edge/app-web/reconciler.yaml: ''
draft6:
  edge/README.md: null
  edge/app-web/namespace.yaml: ''
  edge/app-web/reconciler.yaml: ''
draft7: fails
draft2020:
  edge/README.md: null
  edge/app-web/namespace.yaml: ''
  edge/app-web/reconciler.yaml: ''
targetschema: fails
