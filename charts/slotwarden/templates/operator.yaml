{{- $me := list $ "operator" }}
{{- with .Values.operator }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "slotwarden.meta" $me | nindent 2 }}
spec:
  replicas: {{ int .replicas }}
  selector:
    matchLabels:
      {{- include "slotwarden.selector" $me | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "slotwarden.labels" $me | nindent 8 }}
      annotations: {{ toJson .podAnnotations }}
    spec:
      serviceAccountName: slotwarden-operator
      # The leader stops at once, unless its node is cordoned, as for a drain: then it outlasts the tasks there.
      terminationGracePeriodSeconds: 600
      priorityClassName: {{ quote .priorityClassName }}
      {{- include "slotwarden.placement" (list $ .) | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "slotwarden.selector" $me | nindent 14 }}
      containers:
        - name: operator
          {{- include "slotwarden.image" $ | nindent 10 }}
          command: [/usr/bin/slotwarden-operator]
          args:
            - --namespace={{ $.Release.Namespace }}
            - --identity=$(POD_NAME)
            - --node=$(NODE_NAME)
            - --listen=:8080
            - --log-level={{ $.Values.logLevel }}
            - --lease-duration={{ .leaseDuration }}
            - --report-max-age={{ .reportMaxAge }}
            - --keep-pods={{ int .keepPods }}
            - --max-stopped-tasks={{ int .maxStoppedTasks }}
            - --min-run-time={{ .minRunTime }}
            - --node-lost-after={{ .nodeLostAfter }}
            - --start-timeout={{ .startTimeout }}
            - --max-in-flight={{ int .maxInFlight }}
            {{- with int ($.Values.autoscaling).placeholders }}
            - --placeholders={{ . }}
            - --placeholder-image={{ (include "slotwarden.image" $ | fromYaml).image }}
            {{- range $key, $value := (include "slotwarden.placement" (list $ $.Values.agent) | fromYaml).nodeSelector }}
            - {{ printf "--placeholder-node-label=%s=%s" $key $value | quote }}
            {{- end }}
            {{- if eq (toString $.Values.installer.mode) "nri" }}
            - --new-nodes-use-nri
            {{- end }}
            {{- end }}
            {{- range .extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          resources: {{ toJson .resources }}
          {{- include "slotwarden.serving" $ | nindent 10 }}
          {{- include "slotwarden.restricted" $ | nindent 10 }}
{{- $budget := .disruptionBudget }}
{{- if not (kindIs "bool" $budget) }}
{{- $budget = gt (len (default list (lookup "v1" "Node" "" "").items)) 1 }}
{{- end }}
{{- if $budget }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "slotwarden.meta" $me | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "slotwarden.selector" $me | nindent 6 }}
{{- end }}
{{- end }}
