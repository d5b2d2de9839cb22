# Prometheus rules for the metrics of `watch`, and of `check --prometheus` run at least every five minutes.
# Each alert is for one director. Its runbook is a section of docs/runbook.md.
groups:
  - name: bosh-dns-repair
    rules:
      - alert: BoshDNSNotDelivered
        expr: bosh_dns_repair_findings{severity="critical"} > 0
        for: 6m
        labels:
          severity: critical
        annotations:
          summary: "BOSH DNS of {{ or $labels.director $labels.instance }} is not delivered, or is wrong: {{ $labels.check }}"
          runbook: docs/runbook.md#vms-cannot-resolve-a-name
      - alert: BoshDNSAtRisk
        # BoshDNSCertificateExpires is the alert for certificates.
        expr: bosh_dns_repair_findings{severity="warning", check!="certificate-expiry"} > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "BOSH DNS of {{ or $labels.director $labels.instance }} has a lasting warning: {{ $labels.check }}"
          runbook: docs/runbook.md#vms-cannot-resolve-a-name
      - alert: BoshDNSCertificateExpires
        expr: min without (file) (bosh_dns_repair_certificate_expiry_timestamp_seconds) - time() < 30 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "A certificate that BOSH DNS of {{ or $labels.director $labels.instance }} needs has under 30 days left"
          runbook: docs/runbook.md#before-and-after-a-rotation-or-a-new-stemcell
      - alert: BoshDNSCheckCannotLook
        expr: bosh_dns_repair_up == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The database of {{ or $labels.director $labels.instance }} cannot be read, so no other alert can fire"
          runbook: docs/runbook.md#watch-every-director
      - alert: BoshDNSCheckNotRunning
        # It goes on for three days after a director's series have vanished. A backup or a restore may take four hours.
        expr: |
          (
            time() - max_over_time(bosh_dns_repair_last_run_timestamp_seconds[3d]) > 1200
            unless time() - bosh_dns_repair_paused_since_timestamp_seconds < 4 * 3600
          )
          or absent(max_over_time(bosh_dns_repair_last_run_timestamp_seconds[3d]))
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "BOSH DNS of {{ or $labels.director $labels.instance \"any director\" }} has not been checked for 20 minutes"
          runbook: docs/runbook.md#watch-every-director
