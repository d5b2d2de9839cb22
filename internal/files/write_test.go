package files

import (
	"fmt"
	"os"
	"slices"
	"testing"
)

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func holds(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	if err != nil || string(got) != want {
		t.Errorf("%s holds %q, want %q (%v)", path, got, want, err)
	}
}

func TestWriteGoesThroughLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, os.MkdirAll("real/inner", 0o700), os.WriteFile("real/old", []byte("before"), 0o600),
		os.Symlink("real/old", "to-old"), os.Symlink("to-old", "to-link"), os.Symlink("real/new", "dangling"),
		os.Symlink("real/inner", "shortcut"), os.Symlink("../upper", "real/inner/up"))
	for link, target := range map[string]string{
		"to-old": "real/old", "to-link": "real/old", "dangling": "real/new", "shortcut/up": "real/upper",
	} {
		succeed(t, Write(link, []byte(link), 0o600))
		holds(t, target, link)
		if _, err := os.Readlink(link); err != nil {
			t.Errorf("%s was replaced", link)
		}
	}
	succeed(t, os.Symlink("loop", "loop"))
	if Write("loop", nil, 0o600) == nil {
		t.Error("a loop of links was written")
	}
}

func TestWriteAddsToAnOpenDescriptor(t *testing.T) {
	log, err := os.Create(t.TempDir() + "/log")
	succeed(t, err)
	defer log.Close()
	_, err = log.WriteString("first ")
	path := fmt.Sprint("/dev/fd/", log.Fd())
	succeed(t, err, Write(path, []byte("second"), 0o600))
	holds(t, log.Name(), "first second")
	if (Local{}).HoldsOther(Plan, path, "plan") {
		t.Error("a descriptor is taken for a file that would be destroyed")
	}
}

func TestHoldsOther(t *testing.T) {
	path := t.TempDir() + "/file"
	format := Format[Header]{File: Plan, Tag: "plan"}
	for content, want := range map[string]bool{
		"": false, `{"kind":"plan"}`: false, `{"records":[]}`: true, "db:": true,
	} {
		succeed(t, os.WriteFile(path, []byte(content), 0o600))
		if format.HoldsOther(path) != want {
			t.Errorf("%q: want %t", content, want)
		}
	}
}

func TestListKeepsTheFolderAsTyped(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, os.MkdirAll("vms/inner", 0o700), os.WriteFile("vms/b", nil, 0o600), os.WriteFile("vms/a", nil, 0o600),
		os.WriteFile("vms/.DS_Store", nil, 0o600))
	for path, want := range map[string][]string{
		"./vms/": {"./vms/a", "./vms/b"}, "vms/a": {"vms/a"}, "absent": {"absent"}, "-": {"-"}, "vms/inner": nil,
	} {
		got, err := Records.List(path)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q and %v", path, got, err)
		}
	}
}
