installCRDs: true
crds: { annotations: {} }
multitenancy: { enabled: false, defaultServiceAccount: default }
policies: { create: true }
extraObjects: []
rbac: { createAggregation: true }
sourceController: { create: true }
kustomizeController: { create: true, container: { additionalArgs: [] } }
helmController: { create: true }
notificationController: { create: true }
imageAutomationController: { create: true }
imageReflectionController: { create: true }
