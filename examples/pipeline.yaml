# Two steps: merge starts once every task of split has succeeded, and both are deleted a day after they finish.
apiVersion: slotwarden.dev/v1alpha1
kind: SlotJob
metadata: {name: split}
spec:
  count: 3
  cpus: 100m
  memory: 32Mi
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      containers:
      - name: task
        image: localhost/busybox:test
        command: [echo, part $(SLOT_TASK_INDEX)]
---
apiVersion: slotwarden.dev/v1alpha1
kind: SlotJob
metadata: {name: merge}
spec:
  after: [split]
  cpus: 100m
  memory: 32Mi
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      containers:
      - name: task
        image: localhost/busybox:test
        command: [echo, merged]
