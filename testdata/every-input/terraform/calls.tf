variable "mode" {}

module "sized" {
  source = "./sized"
  mode   = var.mode
}
