# A pilot runs work of its own choosing, and should outlive a worker that takes too much memory.
apiVersion: slotwarden.dev/v1alpha1
kind: SlotJob
metadata: {name: pilot}
spec:
  cpus: 100m
  memory: 64Mi
  oomPolicy: KillProcess
  template:
    spec:
      containers:
      - name: task
        image: localhost/busybox:test
        command: [sh, -c, 'dd if=/dev/zero of=/dev/null bs=150M count=1 || echo lost a worker']
