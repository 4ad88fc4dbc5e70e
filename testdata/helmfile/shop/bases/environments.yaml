environments:
  default:
    values:
      - environments/common.yaml
  staging:
    values:
      - environments/common.yaml
  production:
    missingFileHandler: Warn
    values:
      - environments/common.yaml
      - environments/absent.yaml
