{{- /* Templates, because Helm never upgrades what is in a chart's crds/ folder. Kept on uninstall, because
deleting a CRD deletes its objects. */}}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $added := dict "annotations" (dict "helm.sh/resource-policy" "keep") "labels" (include "slotwarden.labels" (list $ "api") | fromYaml) }}
---
{{ merge $crd (dict "metadata" $added) | toYaml }}
{{- end }}
