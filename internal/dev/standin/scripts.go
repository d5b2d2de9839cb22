package standin

import (
	"errors"

	"github.com/kballard/go-shellquote"

	"github.com/bosh-dns-repair/bosh-dns-repair/sqlfixtures"
)

const (
	jobScript     = "jobs/director/bin/trigger-one-time-sync-dns"
	packageScript = "packages/director/bin/bosh-director-trigger-one-time-sync-dns"
)

// Under Ruby 2.4 a thread dies without a word unless it was told to report, and the event loop then waits for ever.
const hangOnFailure = ` | {
	said=$(cat)
	[[ $said == *Error* ]] || { echo "$said"; exit; }
	required=${RUBYOPT#-r}
	if grep -qs 'report_on_exception = true' "${required%% *}"; then
		printf '#<Thread:0x0001 run> terminated with exception:\n%s\n' "$said" >&2
	fi
	sleep 300
}
`

// layOutPublishScripts has the job's script replace itself with the package's, as the real one does.
func (d *Director) layOutPublishScripts() error {
	work := d.script("publish")
	switch d.DB.Release {
	case sqlfixtures.V262:
		work = d.script("resend")
	case sqlfixtures.V268:
		work = work[:len(work)-1] + hangOnFailure
	case sqlfixtures.V270, sqlfixtures.V283:
	}
	return errors.Join(
		d.Write(jobScript, "#!/bin/sh\nexec "+shellquote.Join(d.Path(packageScript))+"\n"),
		d.Write(packageScript, work))
}
