# One task for each file. A task that fails is tried twice more; one that hangs is held after ten minutes.
# Submit thousands of items with `kubectl create`: `kubectl apply` fails near 30,000, on its own annotation.
apiVersion: slotwarden.dev/v1alpha1
kind: SlotJob
metadata: {name: items}
spec:
  items: [run-1.dat, run-2.dat, run 3.dat]
  cpus: 100m
  memory: 32Mi
  maxRuntime: 10m
  retry: {failures: 2}
  template:
    spec:
      containers:
      - name: task
        image: localhost/busybox:test
        command: [sh, -c, 'echo "reading $SLOT_TASK_ITEM"']
