# For `promtool test rules`: every alert is silent on a healthy pool and fires on a sick one.
rule_files: [../../charts/slotwarden/files/alerts.yaml]
tests:
  - name: a healthy pool with a standby operator, one burst of repairs and a few conflicts
    interval: 1m
    input_series:
      - {series: 'slotwarden_operator_leader{pod="a"}', values: 1x90}
      - {series: 'slotwarden_operator_leader{pod="b"}', values: 0x90}
      - {series: 'slotwarden_nodes{state="Open"}', values: 3x90}
      - {series: 'slotwarden_tasks{state="idle"}', values: 1000x90}
      - {series: 'up{job="slotwarden-agent", node="n1"}', values: 1x90}
      - {series: 'slotwarden_node_hook_ready{node="n1"}', values: 1x85 0x4}
      - {series: 'slotwarden_evictions_total{node="n1"}', values: 0x60 3x29}
      - {series: 'slotwarden_drift_total{node="n1"}', values: 0x85 50x4}
      - {series: 'slotwarden_operator_api_requests_total{code="200"}', values: 0+100x90}
      - {series: 'slotwarden_operator_api_requests_total{code="409"}', values: 0+50x90}
      - {series: 'slotwarden_operator_api_requests_total{code="500"}', values: 0+1x90}
      - {series: 'slotwarden_cycle_seconds_bucket{le="1"}', values: 0+100x90}
      - {series: 'slotwarden_cycle_seconds_bucket{le="10"}', values: 0+101x90}
      - {series: 'slotwarden_cycle_seconds_bucket{le="+Inf"}', values: 0+101x90}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 90m, exp_samples: []}
  - name: a sick pool
    interval: 1m
    input_series:
      - {series: 'slotwarden_operator_leader{pod="a"}', values: 0x90}
      - {series: 'slotwarden_nodes{state="Open"}', values: 0x90}
      - {series: 'slotwarden_nodes{state="BackedOff"}', values: 1x90}
      - {series: 'slotwarden_tasks{state="idle"}', values: 1000x90}
      - {series: 'up{job="slotwarden-agent", node="n1"}', values: 0x90}
      - {series: 'slotwarden_node_hook_ready{node="n2"}', values: 0x90}
      - {series: 'slotwarden_evictions_total{node="n3"}', values: 0+1x90}
      - {series: 'slotwarden_drift_total{node="n4"}', values: 0+1x90}
      - {series: 'slotwarden_operator_api_requests_total{code="200"}', values: 0+100x90}
      - {series: 'slotwarden_operator_api_requests_total{code="0"}', values: 0+50x90}
      - {series: 'slotwarden_cycle_seconds_bucket{le="1"}', values: 0+10x90}
      - {series: 'slotwarden_cycle_seconds_bucket{le="10"}', values: 0+20x90}
      - {series: 'slotwarden_cycle_seconds_bucket{le="+Inf"}', values: 0+20x90}
    promql_expr_test:
      - expr: sum by (alertname, node) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="SlotwardenNoLeader"}', value: 1}
          - {labels: '{alertname="SlotwardenNoOpenNode"}', value: 1}
          - {labels: '{alertname="SlotwardenAgentDown", node="n1"}', value: 1}
          - {labels: '{alertname="SlotwardenHookNotReady", node="n2"}', value: 1}
          - {labels: '{alertname="SlotwardenNodeBackedOff"}', value: 1}
          - {labels: '{alertname="SlotwardenFrequentEvictions", node="n3"}', value: 1}
          - {labels: '{alertname="SlotwardenPersistentDrift", node="n4"}', value: 1}
          - {labels: '{alertname="SlotwardenApiErrors"}', value: 1}
          - {labels: '{alertname="SlotwardenSlowNegotiation"}', value: 1}
