member: ""
environments: []
clusterType: ""
# The GitOps repository. A Secret named like the release holds the token for it.
url: ""
# How long a root sync waits for its workloads before it reports a failure.
timeoutSeconds: 300
