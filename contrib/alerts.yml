# Prometheus rules for the metrics of `bosh-dns-repair check --prometheus FILE`, run every five minutes.
groups:
  - name: bosh-dns-repair
    rules:
      - alert: BoshDNSNotDelivered
        expr: bosh_dns_repair_findings{severity="critical"} > 0
        for: 6m
        labels:
          severity: critical
        annotations:
          summary: "BOSH DNS is not being delivered, or is wrong: {{ $labels.check }}"
          description: Run `sudo bosh-dns-repair check` on {{ $labels.instance }}.
      - alert: BoshDNSAtRisk
        expr: bosh_dns_repair_findings{severity="warning"} > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "BOSH DNS has a lasting warning: {{ $labels.check }}"
          description: Run `sudo bosh-dns-repair check` on {{ $labels.instance }}.
      - alert: BoshDNSCheckCannotLook
        expr: bosh_dns_repair_up == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: bosh-dns-repair cannot read the director's database, so the other alerts cannot fire.
      - alert: BoshDNSCheckNotRunning
        expr: time() - bosh_dns_repair_last_run_timestamp_seconds > 1200 or absent(bosh_dns_repair_last_run_timestamp_seconds)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: bosh-dns-repair has written no metrics for 20 minutes.
