# One process sees all the files, so the project is read once and no finding is repeated.
# pre-commit passes no deleted file, so the hook always runs and asks git for those.
# `verbose` keeps warnings visible when the hook passes.
- id: vpalint
  name: vpalint
  description: Check Kubernetes autoscaling manifests
  entry: vpalint --hook
  language: python
  files: (?i)\.(ya?ml|json|env|tpl|tmpl|tftpl|template|gotmpl|envsubst|j2|jinja2?|njk|erb|ejs|hbs|mustache|liquid|ftl|(j|lib)sonnet|cue|dhall|k|nix|pkl|star|tf|tofu|tfvars|sh|bash|zsh|psm?1|bat|cmd|just|mk|tgz)$|(^|/)(Kustomization|(GNU)?Makefile|\.?Justfile|[^/]*Jenkinsfile[^/]*|Tiltfile|terragrunt\.hcl|(vars|ci|jenkins|pipelines)/[^/]*\.groovy|Chart\.lock|(bin|ci|hack|scripts?)/[^./]+|deploy|\.helmignore|templates/.*\.txt)$|^[^./]+$
  always_run: true
  require_serial: true
  verbose: true
- id: vpalint-fix
  name: vpalint --fix
  description: Apply vpalint's safe fixes, and check what is left
  entry: vpalint --hook --fix
  language: python
  files: (?i)\.(ya?ml|json|env|tpl|tmpl|tftpl|template|gotmpl|envsubst|j2|jinja2?|njk|erb|ejs|hbs|mustache|liquid|ftl|(j|lib)sonnet|cue|dhall|k|nix|pkl|star|tf|tofu|tfvars|sh|bash|zsh|psm?1|bat|cmd|just|mk|tgz)$|(^|/)(Kustomization|(GNU)?Makefile|\.?Justfile|[^/]*Jenkinsfile[^/]*|Tiltfile|terragrunt\.hcl|(vars|ci|jenkins|pipelines)/[^/]*\.groovy|Chart\.lock|(bin|ci|hack|scripts?)/[^./]+|deploy|\.helmignore|templates/.*\.txt)$|^[^./]+$
  always_run: true
  require_serial: true
  verbose: true
- id: vpalint-system
  name: vpalint
  description: Check Kubernetes autoscaling manifests with the vpalint on PATH, and build nothing
  entry: vpalint --hook
  language: system
  files: (?i)\.(ya?ml|json|env|tpl|tmpl|tftpl|template|gotmpl|envsubst|j2|jinja2?|njk|erb|ejs|hbs|mustache|liquid|ftl|(j|lib)sonnet|cue|dhall|k|nix|pkl|star|tf|tofu|tfvars|sh|bash|zsh|psm?1|bat|cmd|just|mk|tgz)$|(^|/)(Kustomization|(GNU)?Makefile|\.?Justfile|[^/]*Jenkinsfile[^/]*|Tiltfile|terragrunt\.hcl|(vars|ci|jenkins|pipelines)/[^/]*\.groovy|Chart\.lock|(bin|ci|hack|scripts?)/[^./]+|deploy|\.helmignore|templates/.*\.txt)$|^[^./]+$
  always_run: true
  require_serial: true
  verbose: true
