package report

import (
	"fmt"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/repair"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/verify"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

// Progress is a line that says what a run is doing.
type Progress struct {
	// Topic stays the same for as long as the run does one thing. Detail follows it, and may change many times.
	Topic, Detail string
}

func countdown(left time.Duration) string { return fmt.Sprintf(" (%s left)", left.Round(time.Second)) }

// RepairProgress words the progress of a repair or an undo.
func RepairProgress(progress repair.Progress) Progress {
	switch progress.Stage {
	case repair.Replanning:
		return Progress{Topic: "Rows changed after the preview; planning again"}
	case repair.Settling:
		return Progress{"Making sure that no deploy is using " + words.Numbered("row", progress.Rows),
			countdown(progress.Left)}
	case repair.Publishing:
		return Progress{Topic: "Publishing with the director's own script"}
	case repair.Restarting:
		return Progress{Topic: "Restarting sync-dns"}
	case repair.AwaitingRecords:
		return Progress{"Waiting for the VMs to get their records", countdown(progress.Left)}
	case repair.FixingVM:
		return Progress{Topic: turnOf(progress) + "fixing " + progress.Instance}
	case repair.ProvingVM:
		return Progress{turnOf(progress) + "testing lookups on " + progress.Instance, countdown(progress.Left)}
	case repair.AwaitingPeers:
		return Progress{turnOf(progress) + "waiting until its group is healthy again", countdown(progress.Left)}
	case repair.Watching:
		return WatchProgress(progress.Watch)
	case repair.Verifying:
		return Progress{Topic: "Verifying"}
	}
	return Progress{Topic: "Working"}
}

func turnOf(progress repair.Progress) string {
	return fmt.Sprintf("VM %d of %d: ", progress.Done+1, progress.Total)
}

// WatchProgress words the progress of a watch.
func WatchProgress(progress verify.Progress) Progress {
	switch {
	case progress.Asking != "":
		return Progress{Topic: "Getting the state of the agents of " + progress.Asking}
	case !progress.Watching:
		return Progress{"Waiting for a publish to finish", countdown(progress.Left)}
	}
	pass := "waiting for sync-dns"
	if progress.SawPass {
		pass = "sync-dns has run"
	}
	return Progress{"Verifying", fmt.Sprintf(": %d of %d VMs have version %d; %s%s",
		progress.Holding, progress.VMs, progress.Version, pass, countdown(progress.Left))}
}
