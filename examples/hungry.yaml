# The shell exits 0 although its child was killed for memory. Plain Kubernetes may call that a success; here
# the job is held. See `kubectl slot why hungry`, then `kubectl slot release hungry --memory 128Mi`.
apiVersion: slotwarden.dev/v1alpha1
kind: SlotJob
metadata: {name: hungry}
spec:
  cpus: 100m
  memory: 64Mi
  template:
    spec:
      containers:
      - name: task
        image: localhost/busybox:test
        command: [sh, -c, 'dd if=/dev/zero of=/dev/null bs=100M count=1; exit 0']
