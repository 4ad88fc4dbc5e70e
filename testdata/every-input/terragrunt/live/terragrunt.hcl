terraform {
  source = "../../terraform//sized"
}

inputs = {
  mode = "Auto"
}
