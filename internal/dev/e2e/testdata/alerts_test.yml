rule_files: [../../../../contrib/alerts.yml]
evaluation_interval: 1m
tests:
  - name: each director has its own trouble, and "well" has none
    interval: 1m
    input_series:
      - {series: 'bosh_dns_repair_last_run_timestamp_seconds{director="well"}', values: 0+60x400}
      - {series: 'bosh_dns_repair_up{director="well"}', values: 1x400}
      - {series: 'bosh_dns_repair_findings{director="well", check="null-version", severity="critical"}', values: 0 1 1 1 0x396}
      - {series: 'bosh_dns_repair_certificate_expiry_timestamp_seconds{director="well", file="a"}', values: 2700000x400}
      - {series: 'bosh_dns_repair_findings{director="broken", check="null-version", severity="critical"}', values: 1x20 0x380}
      - {series: 'bosh_dns_repair_findings{director="lagging", check="lagging-agents", severity="warning"}', values: 1x400}
      - {series: 'bosh_dns_repair_up{director="unreachable"}', values: 0x400}
      - {series: 'bosh_dns_repair_last_run_timestamp_seconds{director="vanished"}', values: 0 60 stale}
      - {series: 'bosh_dns_repair_last_run_timestamp_seconds{director="stuck"}', values: 60x400}
      - {series: 'bosh_dns_repair_last_run_timestamp_seconds{director="paused"}', values: 0 60 stale}
      - {series: 'bosh_dns_repair_paused_since_timestamp_seconds{director="paused"}', values: _ _ 120x398}
      - {series: 'bosh_dns_repair_certificate_expiry_timestamp_seconds{director="expiring", file="a"}', values: 2500000x400}
      - {series: 'bosh_dns_repair_certificate_expiry_timestamp_seconds{director="expiring", file="b"}', values: 1000000x400}
      - {series: 'bosh_dns_repair_findings{director="expiring", check="certificate-expiry", severity="warning"}', values: 1x400}
    promql_expr_test:
      - expr: &firing count by (alertname, director) (ALERTS{alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="BoshDNSNotDelivered", director="broken"}', value: 1}
      - expr: *firing
        eval_time: 2h
        exp_samples:
          - {labels: '{alertname="BoshDNSAtRisk", director="lagging"}', value: 1}
          - {labels: '{alertname="BoshDNSCertificateExpires", director="expiring"}', value: 1}
          - {labels: '{alertname="BoshDNSCheckCannotLook", director="unreachable"}', value: 1}
          - {labels: '{alertname="BoshDNSCheckNotRunning", director="vanished"}', value: 1}
          - {labels: '{alertname="BoshDNSCheckNotRunning", director="stuck"}', value: 1}
      - expr: count(ALERTS{alertstate="firing", director="paused"})
        eval_time: 5h
        exp_samples: [{labels: '{}', value: 1}]
  - name: nothing was ever scraped
    interval: 1m
    input_series: [{series: up, values: 1x20}]
    alert_rule_test:
      - eval_time: 10m
        alertname: BoshDNSCheckNotRunning
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: BOSH DNS of any director has not been checked for 20 minutes
              runbook: docs/runbook.md#watch-every-director
