# GPUs are requested in the template, as in any pod. On a cluster without one the job waits, and says so.
apiVersion: slotwarden.dev/v1alpha1
kind: SlotJob
metadata: {name: gpu}
spec:
  cpus: 100m
  memory: 256Mi
  template:
    spec:
      containers:
      - name: task
        image: localhost/busybox:test
        command: [sh, -c, 'ls /dev/nvidia*']
        resources:
          limits: {nvidia.com/gpu: 1}
