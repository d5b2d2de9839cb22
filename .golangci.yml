version: "2"
run:
  timeout: 15m
linters:
  default: standard
  enable: [bodyclose, containedctx, depguard, errorlint, exhaustive, forbidigo, misspell, nilerr, nilnil, nolintlint, rowserrcheck, unconvert, unparam]
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep)$
          msg: dnsblob has no clock; use Snapshot.TakenAt
    depguard:
      rules:
        domain-is-pure:
          files: ["**/dnsblob/*.go", "!$test"]
          deny:
            - { pkg: os, desc: dnsblob does no I/O }
            - { pkg: net, desc: dnsblob does no I/O }
            - { pkg: database/sql, desc: dnsblob does no I/O }
        stand-in-is-independent:
          files: ["**/internal/dev/standin/*.go", "**/sqlfixtures/*.go"]
          deny:
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/dnsblob, desc: the stand-in shares no decision code }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/director, desc: the stand-in shares no decision code }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal, desc: the stand-in shares no decision code }
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^dnsblob/
      - linters: [forbidigo, unparam]
        path: _test\.go
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
