# shellcheck shell=bash

# refuse RESOURCE OPERATIONS [MESSAGE]: the admission policy $NAMESPACE denies them in this namespace.
# The server takes a moment to notice.
refuse() {
  apply_owned <<EOT
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $NAMESPACE}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NAMESPACE}}
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], resources: [$1], operations: [$2]}]
  validations: [{expression: "false", message: ${3:-refused by the site}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $NAMESPACE}
spec: {policyName: $NAMESPACE, validationActions: [Deny]}
EOT
}
