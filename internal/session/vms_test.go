package session

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fleet"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
)

func TestALookIsHeldToTheNewTablesAndTheOldAcknowledgements(t *testing.T) {
	at := func(second, version int64, tasks ...dnsblob.Task) *dnsblob.Snapshot {
		return &dnsblob.Snapshot{
			TakenAt: time.Unix(second, 0), LiveTasks: tasks, Records: []dnsblob.Record{{ID: version}},
			Blobs:     []dnsblob.Blob{{BlobRow: dnsblob.BlobRow{ID: version}}},
			Instances: []dnsblob.Instance{{VMs: []dnsblob.VM{{AgentID: "a", Active: true, AckID: 1, Acked: version}}}},
		}
	}
	ended, lasting, begun := dnsblob.Task{ID: 1}, dnsblob.Task{ID: 2}, dnsblob.Task{ID: 3}
	after := at(60, 8, lasting, begun)
	describe := func(s *dnsblob.Snapshot) string {
		return fmt.Sprint(s.TakenAt.Unix(), s.HighestRow(), s.Instances[0].VMs[0].Acked, s.LiveTasks)
	}
	if got := describe(spanning(at(0, 7, ended, lasting), after)); got != "0 8 7 [{1  } {2  } {3  }]" {
		t.Errorf("got %s", got)
	}
	if got := describe(after); got != "60 8 8 [{2  } {3  }]" {
		t.Errorf("the later snapshot became %s", got)
	}
}

// taskLists answers each call with the next list. An empty one is a failure.
type taskLists []string

func (l *taskLists) Call(context.Context, string, []byte) (int, []byte, error) {
	next := (*l)[0]
	*l = (*l)[1:]
	if next == "" {
		return 0, nil, errors.New("no answer")
	}
	return http.StatusOK, []byte(next), nil
}

func TestWithOnlyALoginADeployAtEitherEndOfTheLookIsLive(t *testing.T) {
	const deploy = `[{"id":4,"state":"processing","description":"create deployment","deployment":"shop"}]`
	for name, c := range map[string]struct {
		lists       taskLists
		busy, known bool
	}{
		"idle":              {taskLists{"[]", "[]"}, false, true},
		"it ends":           {taskLists{deploy, "[]"}, true, true},
		"it begins":         {taskLists{"[]", deploy}, true, true},
		"unread before":     {taskLists{"", "[]"}, false, false},
		"unread afterwards": {taskLists{"[]", ""}, false, false},
	} {
		ask := func(context.Context) (fleet.LookResult, error) { return fleet.LookResult{Look: &vmfacts.Look{}}, nil }
		snapshot, err := (&VMsOnly{Fleet: Fleet{Ask: ask, api: &c.lists}}).Look(t.Context())
		if err != nil || snapshot.Busy() != c.busy || (snapshot.LiveTasks != nil) != c.known {
			t.Errorf("%s: got %v, %v", name, snapshot.LiveTasks, err)
		}
	}
}
