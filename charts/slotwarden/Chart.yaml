apiVersion: v2
name: slotwarden
description: High-throughput batch computing with enforced slots, true verdicts and fair shares
type: application
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy, and the node's name in a pod's token, came with 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [batch, htc, cgroups, quota]
