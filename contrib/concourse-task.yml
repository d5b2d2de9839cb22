# Audits a director from a Concourse worker, and fails the job on a finding. It writes nothing to the director.
platform: linux

image_resource:
  type: registry-image
  source:
    repository: debian
    tag: stable-slim

inputs:
  - name: release # holds the linux_amd64 archive from `make dist`
outputs:
  - name: report

params:
  BOSH_DB_URL: # required; a user who may only SELECT is enough
  DB_PROXY: # socks5://HOST:PORT, if the worker cannot reach the database
  BOSH_ENVIRONMENT: # with these four, the release is known and the latest blob is read
  BOSH_CA_CERT:
  BOSH_CLIENT:
  BOSH_CLIENT_SECRET:
  FAIL_ON: warning

run:
  path: sh
  args:
    - -euc
    - |
      tar -xzf release/bosh-dns-repair_*_linux_amd64.tar.gz bosh-dns-repair
      ./bosh-dns-repair snapshot --db-proxy "${DB_PROXY:-}" > report/snapshot.json
      ./bosh-dns-repair check --snapshot report/snapshot.json --fail-on "$FAIL_ON"
