# Prometheus alerting rules for the daemon and the cluster. They expect the scrape job to be named `hypermon`.
groups:
  - name: hypermon
    rules:
      - alert: HypermonOpenProblems
        # It ends once they are acknowledged or resolved, so this is the one to page on. It inherits the label `severity`.
        expr: hypermon_open_problems > 0
        annotations:
          summary: "{{ $labels.property }} has open problems"
      - alert: HypermonNewFindings
        # `increase` needs two samples, so it alone misses what was found before the first scrape of a series.
        expr: >
          increase(hypermon_findings_total[5m]) > 0
          or (hypermon_findings_total > 0 unless hypermon_findings_total offset 5m)
        annotations:
          summary: "{{ $labels.property }} has new findings"
      - alert: HypermonViolated
        expr: hypermon_violated == 1
        annotations:
          summary: "{{ $labels.property }} is violated"
      - alert: HypermonUnwell
        expr: up{job="hypermon"} == 0 or absent(up{job="hypermon"}) or hypermon_healthy == 0
        for: 1m
        annotations:
          summary: "hypermon is down, or /healthz names a trouble"
      - alert: HypermonSeesNothing
        expr: rate(hypermon_events_total[15m]) == 0
        for: 15m
        annotations:
          summary: "{{ $labels.property }} gets no events"
      - alert: HypermonGaveUp
        expr: hypermon_gave_up == 1
        annotations:
          summary: "{{ $labels.property }} is no longer checked in full"
      - alert: HypermonSkipsRecords
        expr: >
          increase(hypermon_skipped_records_total[5m]) > 0
          or (hypermon_skipped_records_total > 0 unless hypermon_skipped_records_total offset 5m)
        annotations:
          summary: "records are skipped as {{ $labels.reason }}"
      - alert: HypermonLosesMessages
        expr: >
          increase(hypermon_dropped_messages_total[5m]) > 0
          or (hypermon_dropped_messages_total > 0 unless hypermon_dropped_messages_total offset 5m)
          or increase(hypermon_input_gaps_total[5m]) > 0
          or (hypermon_input_gaps_total > 0 unless hypermon_input_gaps_total offset 5m)
        annotations:
          summary: "messages were lost before they were checked"
