$ErrorActionPreference = "Stop"
helm upgrade --install windows ./chart `
  --set mode=Auto
