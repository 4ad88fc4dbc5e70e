variable "mode" {
  type = string
}

resource "helm_release" "sized" {
  name   = "sized"
  chart  = "${path.module}/../../chart"
  values = [yamlencode({ mode = var.mode })]
}
