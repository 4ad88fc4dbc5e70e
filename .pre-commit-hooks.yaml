# One process sees all the files, so the project is read once and no finding is repeated.
# `verbose` keeps warnings visible when the hook passes.
- id: vpalint
  name: vpalint
  description: Check Kubernetes autoscaling manifests
  entry: vpalint
  language: python
  files: (?i)\.(ya?ml|json|tpl)$|(^|/)templates/.*\.(txt|gotmpl)$
  require_serial: true
  verbose: true
- id: vpalint-fix
  name: vpalint --fix
  description: Apply vpalint's safe fixes, and check what is left
  entry: vpalint --fix
  language: python
  files: (?i)\.(ya?ml|json|tpl)$|(^|/)templates/.*\.(txt|gotmpl)$
  require_serial: true
  verbose: true
- id: vpalint-system
  name: vpalint
  description: Check Kubernetes autoscaling manifests with the vpalint on PATH, and build nothing
  entry: vpalint
  language: system
  files: (?i)\.(ya?ml|json|tpl)$|(^|/)templates/.*\.(txt|gotmpl)$
  require_serial: true
  verbose: true
