apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: slotwarden
  labels:
    {{- include "slotwarden.labels" (list $ "agent") | nindent 4 }}
handler: slotwarden
