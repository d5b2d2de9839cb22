version: "2"
run:
  timeout: 15m
  build-tags: [testnet]
linters:
  default: standard
  enable: [bodyclose, containedctx, depguard, errorlint, exhaustive, forbidigo, misspell, nilerr, nilnil, nolintlint, rowserrcheck, unconvert, unparam]
  settings:
    exhaustive:
      default-signifies-exhaustive: false
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep)$
          msg: a check has no clock; use Snapshot.TakenAt
    depguard:
      rules:
        domain-is-pure:
          files: ["**/dnsblob/*.go", "**/internal/boshdns/**", "**/internal/vmfacts/**", "**/internal/release/**", "**/internal/ipaddr/**", "**/internal/advice/**", "**/internal/zone/**", "**/internal/trait/**", "**/internal/vmcheck/**", "**/internal/monit/**", "**/internal/loss/**", "**/internal/proof/**", "**/internal/cure/**", "!$test"]
          deny:
            - { pkg: os, desc: the domain does no I/O }
            - { pkg: net$, desc: the domain does no I/O }
            - { pkg: net/http, desc: the domain does no I/O }
            - { pkg: database/sql, desc: the domain does no I/O }
        stand-in-is-independent:
          files: ["**/internal/dev/standin/*.go", "**/internal/dev/testnet/standindns/*.go", "**/sqlfixtures/*.go"]
          deny:
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/dnsblob, desc: the stand-in shares no decision code }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/director, desc: the stand-in shares no decision code }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal, desc: the stand-in shares no decision code }
        nothing-ships-from-dev:
          files: ["$all", "!$test", "!**/internal/dev/**", "!**/sqlfixtures/**"]
          deny:
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/dev, desc: that is never shipped }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures, desc: that is never shipped }
        jobs-return-values:
          files: ["**/internal/check/**", "**/internal/repair/**", "**/internal/verify/**", "**/internal/trace/**", "**/internal/watch/**", "**/internal/diff/**", "!$test"]
          deny:
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/cli, desc: a job returns values and report words them }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/report, desc: a job returns values and report words them }
        report-only-words:
          files: ["**/internal/report/**", "!$test"]
          deny:
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/cli, desc: report sits below cli }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/remote, desc: report sits below cli }
        state-knows-no-job:
          files: ["**/internal/session/**", "**/internal/store/**", "**/internal/records/**", "**/internal/fleet/**", "!$test"]
          deny:
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/cli, desc: this sits below the jobs }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/report, desc: this sits below the jobs }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/check, desc: this sits below the jobs }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/repair, desc: this sits below the jobs }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/verify, desc: this sits below the jobs }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/trace, desc: this sits below the jobs }
        journal-knows-no-job:
          files: ["**/internal/journal/**", "!$test"]
          deny:
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/cli, desc: the journal sits below repair }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/report, desc: the journal sits below repair }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/repair, desc: the journal sits below repair }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/check, desc: the journal sits below repair }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/trace, desc: the journal sits below repair }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/verify, desc: the journal sits below repair }
        files-knows-no-domain:
          files: ["**/internal/files/**", "!$test"]
          deny:
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/dnsblob, desc: it reads any kind of file }
        plumbing-knows-no-state:
          files: ["**/internal/remote/**", "**/internal/tunnel/**", "**/internal/files/**", "**/internal/fault/**", "**/internal/secret/**", "**/internal/words/**", "**/internal/boshdns/**", "**/internal/vmfacts/**", "**/internal/release/**", "**/internal/ipaddr/**", "**/internal/advice/**", "**/internal/zone/**", "**/internal/trait/**", "**/internal/vmcheck/**", "**/internal/monit/**", "**/internal/loss/**", "**/internal/proof/**", "**/internal/cure/**", "**/internal/boshapi/**", "**/director/*.go", "**/dnsblob/*.go", "!$test"]
          deny:
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/records, desc: this sits at the bottom }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet, desc: this sits at the bottom }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/cli, desc: this sits at the bottom }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/report, desc: this sits at the bottom }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/session, desc: this sits at the bottom }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/store, desc: this sits at the bottom }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/journal, desc: this sits at the bottom }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/check, desc: this sits at the bottom }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/repair, desc: this sits at the bottom }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/verify, desc: this sits at the bottom }
            - { pkg: github.com/bosh-dns-repair/bosh-dns-repair/internal/trace, desc: this sits at the bottom }
        sql-stays-in-store:
          files: ["$all", "!$test", "!**/internal/store/**", "!**/internal/dev/**", "!**/sqlfixtures/**"]
          deny:
            - { pkg: database/sql, desc: every statement is in store }
            - { pkg: github.com/jmoiron/sqlx, desc: every statement is in store }
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^(dnsblob|internal/vmcheck)/
      - linters: [forbidigo, unparam]
        path: _test\.go
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
