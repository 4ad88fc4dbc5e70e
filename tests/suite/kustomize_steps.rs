//! Checks kustomize's transformers and patches, against what the real kustomize printed.
