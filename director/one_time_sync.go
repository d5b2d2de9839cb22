package director

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// OneTimeSyncRunning reports whether a process is publishing outside any task.
func (v *VM) OneTimeSyncRunning() bool {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	return slices.ContainsFunc(processes, v.isPublishing)
}

// isPublishing takes a process's folder under /proc.
func (v *VM) isPublishing(process string) bool {
	text, _ := os.ReadFile(filepath.Join(process, "cmdline"))
	script := scriptOf(strings.Split(string(text), "\x00"))
	if script == "" || v.isUnderAnotherRoot(script) {
		return false
	}
	// A director in a container on this VM has the same paths.
	return !filepath.IsAbs(script) || !differentFiles(script, filepath.Join(process, "root", script))
}

// scriptOf returns the publish script if these arguments run it, as opposed to showing or editing it.
func scriptOf(args []string) string {
	title := strings.Fields(args[0]) // Ruby may have rewritten the command line as one string
	if len(title) == 0 {
		return ""
	}
	candidates := title[:1]
	program := strings.TrimRight(filepath.Base(title[0]), "0123456789.")
	// A shell given -c may only be about to run it, and will then have it as a child.
	if slices.Contains([]string{"sh", "bash", "dash", "ruby", "bundle"}, program) && slices.Index(args, "-c") != 1 {
		candidates = slices.Concat(title, args[1:])
	}
	for _, arg := range candidates {
		if strings.HasSuffix(arg, "trigger-one-time-sync-dns") {
			return arg
		}
	}
	return ""
}

// isUnderAnotherRoot knows the job's script and the package's, which replaces it. Both folders are links into data.
func (v *VM) isUnderAnotherRoot(path string) bool {
	for _, folder := range []string{"/jobs/director/", "/packages/director/"} {
		root, _, found := strings.Cut(path, folder)
		if found && filepath.IsAbs(root) {
			return !v.isRoot(root) && !v.isRoot(strings.TrimSuffix(root, "/data"))
		}
	}
	return false
}

func (v *VM) isRoot(folder string) bool {
	if Root(filepath.Clean(folder)) == v.root {
		return true
	}
	return exists(folder) && exists(string(v.root)) && !differentFiles(folder, string(v.root))
}

// differentFiles is false unless both can be seen.
func differentFiles(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && !os.SameFile(first, second)
}
