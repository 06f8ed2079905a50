# A Prometheus rule file. These are the admin's problems; a held or failed task is its author's.
groups:
  - name: slotwarden
    rules:
      - alert: SlotwardenNoLeader
        expr: absent(slotwarden_operator_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No operator leads, so no task starts. Read the operator's log.
      - alert: SlotwardenNoOpenNode
        expr: max(slotwarden_nodes{state="Open"}) == 0 and max(slotwarden_tasks{state="idle"}) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Tasks wait and no node takes any. Run kubectl slot doctor.
      - alert: SlotwardenAgentDown
        expr: max by (node) (up{job="slotwarden-agent"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The agent on {{ $labels.node }} does not answer, so nothing protects the node's memory.
      - alert: SlotwardenHookNotReady
        expr: max by (node) (slotwarden_node_hook_ready) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The hook does not work on {{ $labels.node }}. Its NodeReport gives the reason.
      - alert: SlotwardenNodeBackedOff
        expr: max(slotwarden_nodes{state="BackedOff"}) > 0
        labels: {severity: warning}
        annotations:
          summary: A node keeps failing tasks that succeed elsewhere. Run kubectl slot nodes.
      - alert: SlotwardenFrequentEvictions
        expr: sum by (node) (increase(slotwarden_evictions_total[1h])) > 10
        labels: {severity: warning}
        annotations:
          summary: Something else keeps taking the memory of {{ $labels.node }}. Raise its memoryReserve.
      - alert: SlotwardenPersistentDrift
        expr: sum by (node) (rate(slotwarden_drift_total[10m])) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Something keeps changing the slots' cgroups on {{ $labels.node }}. Run kubectl slot doctor.
      - alert: SlotwardenApiErrors
        expr: >-
          sum(rate(slotwarden_operator_api_requests_total{code=~"0|401|429|5.."}[5m]))
          / sum(rate(slotwarden_operator_api_requests_total[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of the operator's API requests fail. Look at the API server.
      - alert: SlotwardenSlowNegotiation
        expr: histogram_quantile(0.9, sum by (le) (rate(slotwarden_cycle_seconds_bucket[10m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Negotiation cycles take over a second. See whether the operator is short of CPU.
