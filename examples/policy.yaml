# For admins: workstations labelled pool=desktop offer one small and one large slot, and keep 1Gi for their owners.
apiVersion: slotwarden.dev/v1alpha1
kind: SlotPolicy
metadata: {name: desktops}
spec:
  nodeSelector: {matchLabels: {pool: desktop}}
  slots:
  - {name: small, cpus: 25%, memory: 700Mi}
  - {name: large, cpus: 50%, memory: 1200Mi}
  memoryReserve: 1Gi
  maxProcesses: 4096
  maxRuntime: 72h
  rlimits: {nofile: 4096}
