package files

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"
)

type note struct{ Lines []string }

var noteFormat = Format[note]{File: Snapshot, Tag: "note", Version: 1}

func TestALargeFileIsJudgedLikeASmallOne(t *testing.T) {
	for _, lines := range []int{1, smallFile / 1000} {
		line := "\n    \"  " + strings.Repeat("x", 1000) + "\","
		text := `{"kind":"note","format_version":1,"lines":[` + strings.Repeat(line, lines) + `"last"]}`
		got, err := noteFormat.Load(save(t, text))
		if err != nil || len(got.Lines) != lines+1 || len(got.Lines[0]) != 1002 {
			t.Fatalf("%d lines: %v", lines, err)
		}
		for want, damaged := range map[string]string{
			"it is cut short":         text[:len(text)-3],
			"it is not JSON":          text + "}",
			"some other kind of file": strings.Replace(text, "note", "plan", 1),
			"has format 2":            strings.Replace(text, ":1,", ":2,", 1),
			"is not a usable":         strings.Replace(text, `"last"`, "7", 1),
		} {
			if _, err := noteFormat.Load(save(t, damaged)); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%d lines: got %v, want %q", lines, err, want)
			}
		}
	}
}

func TestAmpleMemoryRaisesALimit(t *testing.T) {
	path := save(t, "")
	if err := os.Truncate(path, Snapshot.Limit()+1); err != nil {
		t.Fatal(err)
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for memory, opens := range map[int64]bool{ampleMemory - 1: false, ampleMemory: true} {
		t.Setenv("GOMEMLIMIT", fmt.Sprint(memory))
		debug.SetMemoryLimit(memory)
		file, err := Snapshot.Open(path)
		if (err == nil) != opens || Config.Limit() != 1<<20 {
			t.Errorf("with %d bytes: %v", memory, err)
		}
		if err == nil {
			_ = file.Close()
		}
	}
}
