# For when you do not know how much a task needs: it is tried at 64Mi, then 128Mi, then 256Mi.
apiVersion: slotwarden.dev/v1alpha1
kind: SlotJob
metadata: {name: growing}
spec:
  cpus: 100m
  memory: 64Mi
  retry:
    memory: {factor: 2, max: 1Gi}
  template:
    spec:
      containers:
      - name: task
        image: localhost/busybox:test
        command: [dd, if=/dev/zero, of=/dev/null, bs=150M, count=1]
