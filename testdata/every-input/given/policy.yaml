apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: small-caches}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [shop.example], apiVersions: [v1], operations: [CREATE], resources: [caches]}
  validations:
    - expression: |
        object.spec.size
          < 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: small-caches}
spec: {policyName: small-caches, validationActions: [Deny]}
