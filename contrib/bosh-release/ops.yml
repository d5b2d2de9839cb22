# Adds the watcher to a director of bosh-deployment. Give it to `bosh create-env` with:
#   -o ops.yml -v bosh_dns_repair_release=$PWD/bosh-dns-repair-release_VERSION.tgz
- type: replace
  path: /releases/name=bosh-dns-repair?
  value:
    name: bosh-dns-repair
    url: file://((bosh_dns_repair_release))

- type: replace
  path: /instance_groups/name=bosh/jobs/name=bosh-dns-repair?
  value:
    name: bosh-dns-repair
    release: bosh-dns-repair
    properties:
      bosh_dns_repair:
        listen: 127.0.0.1:9853 # for a Prometheus on another VM, use :9853 and add tls
        repair: false
