resource "helm_release" "inline" {
  name  = "inline"
  chart = "../chart"
  values = [<<-END
    mode: Auto
  END
  ]
}

resource "helm_release" "templated" {
  name   = "templated"
  chart  = "../chart"
  values = [templatefile("values.tftpl", { team = "shop" })]
}
