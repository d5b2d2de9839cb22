# Audits a director from a Concourse worker, and fails the job on a finding. It logs in to the director VM as bbr does,
# so it needs no database password, and sees sync-dns. It changes no table.
platform: linux

image_resource:
  type: registry-image
  source:
    repository: buildpack-deps # any image that has OpenSSH's ssh will do
    tag: stable-scm

inputs:
  - name: release # holds the linux_amd64 archive from `make dist`
outputs:
  - name: report

params:
  BOSH_DIRECTOR_SSH: # required; USER@HOST
  BOSH_DIRECTOR_SSH_KEY: # required; the text of that user's private key
  DIRECTOR_HOST_KEY: # required; the director's line for known_hosts, which changes when it is rebuilt
  JUMPBOX: # USER@HOST[:PORT], if the worker cannot reach the director
  JUMPBOX_KEY: # the text of that user's private key
  BOSH_ENVIRONMENT: # these four are a bosh login, which only VMS needs
  BOSH_CA_CERT:
  BOSH_CLIENT:
  BOSH_CLIENT_SECRET:
  VMS: false # true also checks bosh-dns on each deployed VM, as a temporary user. Without it, a dead bosh-dns is not seen
  NAMES: # with VMS, names that must resolve on each VM, with spaces between them
  FAIL_ON: warning

run:
  path: sh
  args:
    - -euc
    - |
      tar -xzf release/bosh-dns-repair_*_linux_amd64.tar.gz bosh-dns-repair
      umask 077
      printf '%s\n' "${DIRECTOR_HOST_KEY:?}" > known_hosts
      if [ -n "${JUMPBOX:-}" ]; then
        printf '%s\n' "${JUMPBOX_KEY:?}" > jumpbox.key
        export BOSH_ALL_PROXY="ssh+socks5://$JUMPBOX?private-key=jumpbox.key"
      fi
      set -f --
      [ "${VMS:-false}" = false ] || set -- --vms
      for name in ${NAMES:-}; do set -- "$@" --name "$name"; done
      # A task has a terminal, so without -n ssh would wait there for an answer about a host key.
      ./bosh-dns-repair snapshot -n --ssh "${BOSH_DIRECTOR_SSH:?}" --ssh-option UserKnownHostsFile=known_hosts \
        "$@" > report/snapshot.json
      ./bosh-dns-repair check --snapshot report/snapshot.json --fail-on "$FAIL_ON"
