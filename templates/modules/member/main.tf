# Holds the Helm chart of a member cluster. A chart can make Flux's objects in the run that installs
# Flux, whereas kubernetes_manifest needs their CRDs while planning.

terraform {
  required_version = ">= 1.7"
}

output "chart" {
  description = "The chart's folder, and a digest by which a release notices that the chart has changed."
  value = {
    path   = "${path.module}/chart"
    digest = sha256(join("", [for name in sort(fileset(path.module, "chart/**")) : replace(file("${path.module}/${name}"), "\r", "")]))
  }
}
