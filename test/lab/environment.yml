# The lab's tools. A change here reinstalls them into .lab/ on the next run.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - terraform=1.15.5
  - opentofu=1.11.5
  - terraform-provider-azurerm=4.74.0
  - terraform-provider-github=5.45.0
  - terraform-provider-helm=3.1.2
  - terraform-provider-kubernetes=3.1.0
  - etcd=3.4.16
  - kubernetes-server=1.34.3
  - kubernetes-client=1.34.3
  - kubernetes-helm=3.19.0
  - act=0.2.87
  - gh=2.102.0
  - actionlint=1.7.12
  - tflint=0.62.1
  - shellcheck=0.11.0
  - openssl=3
  - python=3.12
  - pyyaml=6
  - ruff=0.16.9
  - mypy=1.17.1
  - types-pyyaml=6
