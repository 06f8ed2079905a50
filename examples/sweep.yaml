# A parameter sweep: ten tasks, four at a time, each with its number in SLOT_TASK_INDEX.
apiVersion: slotwarden.dev/v1alpha1
kind: SlotJob
metadata: {name: sweep}
spec:
  count: 10
  maxRunning: 4
  cpus: 100m
  memory: 32Mi
  template:
    spec:
      containers:
      - name: task
        image: localhost/busybox:test
        command: [sh, -c, 'echo "seed $SLOT_TASK_INDEX"']
