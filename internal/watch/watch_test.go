package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

func expect(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s:\n got %v\nwant %s", what, got, want)
	}
}

var (
	broken  = Result{Findings: []dnsblob.Finding{{Check: "null-version", Severity: dnsblob.Critical}}}
	lagging = Result{Findings: []dnsblob.Finding{{Check: "lagging-agents", Severity: dnsblob.Warning}}}
)

// scripted stands for the commands. The tests of internal/dev/e2e run the real ones.
type scripted struct {
	result        Result
	err, saveErr  error
	hangs         bool
	checks, saves int
	repairedAfter []time.Duration
	began         time.Time
	log           []string
}

func (s *scripted) Check(ctx context.Context) (Result, []byte, error) {
	s.checks++
	if s.hangs {
		<-ctx.Done()
		return Result{}, nil, errTooSlow
	}
	return s.result, []byte("fresh"), s.err
}

func (s *scripted) Snapshot(context.Context, io.Writer) error {
	s.saves++
	return s.saveErr
}

func (s *scripted) Repair(context.Context) (Result, error) {
	s.repairedAfter = append(s.repairedAfter, time.Since(s.began))
	return Result{}, nil
}

func (s *scripted) watcher(t *testing.T) *Watcher {
	s.began = time.Now()
	return &Watcher{
		Options: Options{Interval: time.Minute, Repair: true}, Commands: s, Snapshots: Snapshots{t.TempDir()},
		Pause: Pause(t.TempDir()), troubles: map[Topic]string{},
		Down: func(time.Time) []byte { return []byte("down") }, Paused: func(time.Time) []byte { return []byte("paused") },
		Log: func(e Event) { s.log = append(s.log, fmt.Sprint(e.About, e.Finding.Check, e.Over)) },
	}
}

func TestAFindingIsLoggedOnceAndGoesOnlyWhenItsCheckHasRun(t *testing.T) {
	s := &scripted{}
	w := s.watcher(t)
	for _, step := range []struct {
		result Result
		err    error
		logged string
	}{
		{lagging, nil, "[0lagging-agentsfalse]"},
		{lagging, nil, "[]"},
		{Result{}, errors.New("down"), "[1false]"},
		{Result{}, errors.New("down"), "[]"},
		{Result{Skipped: []dnsblob.Skip{{Check: "lagging-agents"}}}, nil, "[1true]"},
		{Result{}, nil, "[0lagging-agentstrue]"},
		{Result{Findings: broken.Findings, Ignored: []string{"null-version"}}, nil, "[]"},
	} {
		s.result, s.err, s.log = step.result, step.err, nil
		w.round(t.Context())
		expect(t, "the log", s.log, step.logged)
	}
	expect(t, "snapshots and repairs", fmt.Sprint(s.saves, s.repairedAfter), "2 []")
}

func TestNothingIsRepairedUnasked(t *testing.T) {
	s := &scripted{result: broken}
	w := s.watcher(t)
	w.Repair = false
	w.round(t.Context())
	expect(t, "repairs", s.repairedAfter, "[]")
}

func TestRepairsBackOffWhileTheDamageKeepsComing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &scripted{result: broken, saveErr: errors.New("the disk is full")}
		w := s.watcher(t)
		rounds := func(n int) {
			for range n {
				w.round(t.Context())
				time.Sleep(time.Minute)
			}
		}
		rounds(200)
		s.result = Result{}
		rounds(61)
		s.result = broken
		rounds(3)
		expect(t, "repairs", s.repairedAfter, "[0s 2m0s 6m0s 14m0s 30m0s 1h2m0s 2h2m0s 3h2m0s 4h21m0s 4h23m0s]")
	})
}

func TestAScrapeStartsNoRoundAndGetsNoOldResults(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &scripted{}
		w := s.watcher(t)
		expect(t, "before the first round", string(w.Metrics()), "")
		w.round(t.Context())
		expect(t, "after it", string(w.Metrics()), "fresh")
		time.Sleep(3 * time.Minute)
		expect(t, "when rounds have stopped", fmt.Sprint(string(w.Metrics()), s.checks), "down1")
		w.round(t.Context())
		s.hangs = true
		w.round(t.Context())
		expect(t, "after a hung round", string(w.Metrics()), "down")

		s.hangs = false
		ctx, stop := context.WithTimeout(t.Context(), 49*time.Hour)
		defer stop()
		w.Run(ctx)
		expect(t, "one snapshot a day", s.saves, "3")
	})
}

func TestNothingRunsDuringAPause(t *testing.T) {
	s := &scripted{result: broken}
	w := s.watcher(t)
	mark := filepath.Join(string(w.Pause), "paused")
	if err := os.WriteFile(mark, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	w.round(t.Context())
	expect(t, "paused", fmt.Sprint(string(w.Metrics()), s.checks, len(s.repairedAfter)), "paused0 0")
	_ = os.Remove(mark)
	w.round(t.Context())
	expect(t, "resumed", fmt.Sprint(string(w.Metrics()), s.checks, len(s.repairedAfter)), "fresh1 1")
}

func TestOnlyTheOldestOfOurOwnSnapshotsGo(t *testing.T) {
	for size, want := range map[int64]int{1: 100, 30_000_000: 3, 200_000_000: 1} {
		folder := t.TempDir()
		names := []string{"yesterday.json"}
		for i := range 103 {
			names = append(names, time.Unix(int64(i), 0).UTC().Format(nameLayout))
		}
		for _, name := range names {
			path := filepath.Join(folder, name)
			if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, size)); err != nil {
				t.Fatal(err)
			}
		}
		expect(t, "the error", prune(folder, time.Now()), "<nil>")
		left, _ := filepath.Glob(folder + "/*")
		expect(t, "what is left", strings.ReplaceAll(fmt.Sprint(left), folder+"/", ""), fmt.Sprint(append(names[104-want:], names[0])))
	}
}

func TestASnapshotNeverFillsADiskOrIsLeftHalfWritten(t *testing.T) {
	whole := func(context.Context, io.Writer) error { return nil }
	if err := (Snapshots{"/proc"}).save(t.Context(), time.Now(), whole); !strings.Contains(fmt.Sprint(err), "MB free") {
		t.Errorf("on a disk with no room: %v", err)
	}
	folder := t.TempDir()
	cut := func(context.Context, io.Writer) error { return errors.New("cut") }
	expect(t, "a cut", Snapshots{folder}.save(t.Context(), time.Now(), cut), "cut")
	expect(t, "the second folder", Snapshots{"/proc", folder}.save(t.Context(), time.Now(), whole), "<nil>")
	left, _ := os.ReadDir(folder)
	expect(t, "files", len(left), "1")
}

func TestAHungCommandIsEndedAndACrashIsAFailure(t *testing.T) {
	for script, want := range map[string]string{"exec sleep 600": "did not finish in time", "echo panic >&2; exit 2": "panic"} {
		path := filepath.Join(t.TempDir(), "program")
		if err := os.WriteFile(path, []byte("#!/bin/sh\necho half >&3\n"+script+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		limit := time.Minute
		if strings.Contains(script, "sleep") {
			limit = 100 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		_, metrics, err := Program{Path: path, Environment: os.Environ()}.Check(ctx)
		cancel()
		if metrics != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %q, %v", script, metrics, err)
		}
	}
}
