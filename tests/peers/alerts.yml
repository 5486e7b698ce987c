# For `promtool test rules`.
rule_files: [../../deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'hypermon_findings_total{property="early"}', values: "3+0x20" }
      - { series: 'hypermon_findings_total{property="late"}', values: "0+0x10 1+0x9" }
      - { series: 'hypermon_findings_total{property="never"}', values: "0+0x20" }
    alert_rule_test:
      - eval_time: 1m
        alertname: HypermonNewFindings
        exp_alerts: [{ exp_labels: { property: early }, exp_annotations: { summary: early has new findings } }]
      - eval_time: 12m
        alertname: HypermonNewFindings
        exp_alerts: [{ exp_labels: { property: late }, exp_annotations: { summary: late has new findings } }]
      - eval_time: 20m
        alertname: HypermonNewFindings
        exp_alerts: []
