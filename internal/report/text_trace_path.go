package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/trace"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/vmfacts"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/words"
)

const (
	mostPaths  = 6
	mostOwners = 10
	faultMark  = "FAULT"
	arrow      = " +-> "
	// widestHop leaves room for an address beside it. A longer name gets a line of its own.
	widestHop = 32
)

// paths draws the way of the name, once for each group of like VMs.
func (t *Text) paths(result *trace.Result) {
	for _, path := range result.Paths[:min(len(result.Paths), mostPaths)] {
		t.gap()
		t.path(path)
	}
	if more := len(result.Paths) - mostPaths; more > 0 {
		t.line("and " + words.Count(more, "other path") + "; --json lists every VM's")
	}
	addresses := slices.Sorted(maps.Keys(result.Owners))
	if len(addresses) == 0 {
		return
	}
	var rows [][]string
	for _, address := range addresses[:min(len(addresses), mostOwners)] {
		rows = append(rows, []string{address, result.Owners[address]})
	}
	t.gap()
	t.table([]string{"Address", "Instance"}, rows)
	if more := len(addresses) - mostOwners; more > 0 {
		t.line(fmt.Sprintf("and %d more", more))
	}
}

func (t *Text) path(path trace.Path) {
	t.paragraph("", pathTitle(path))
	const answers = "answers"
	hopWidth, countWidth := len("program"), len(answers)
	for _, step := range path.Steps {
		hopWidth = max(hopWidth, min(len(hopName(step.Probe)), widestHop))
		countWidth = max(countWidth, len(answerCount(step.Probe)))
	}
	margin := strings.Repeat(" ", len(faultMark))
	t.line(fmt.Sprintf("%s%-*s  %s", margin, len(arrow)+hopWidth, " program", answers))
	for _, step := range path.Steps {
		mark := margin
		if step.AtFault {
			mark = t.paint(toneOfStage(trace.Fault), faultMark)
		}
		hop := arrow + hopName(step.Probe)
		if len(hop) > len(arrow)+hopWidth {
			t.line(mark + hop[:min(len(hop), width-len(margin))])
			mark, hop = margin, " |"
		}
		lead := fmt.Sprintf("%-*s  %*s  ", len(arrow)+hopWidth, hop, countWidth, answerCount(step.Probe))
		t.line(mark + lead + t.hang(len(margin)+len(lead), ascii(whatItSaid(step.Probe))))
	}
}

func pathTitle(path trace.Path) string {
	where := words.Count(len(path.Instances), "VM")
	switch {
	case path.Here:
		where = "this VM"
	case len(path.Instances) == 1:
		where = path.Instances[0]
	case path.Status == trace.Fault:
		where += ", such as " + path.Instances[0]
	}
	if path.Status == trace.Skipped {
		where += " (skipped)"
	}
	return "Path on " + where + ":"
}

func hopName(probe vmfacts.Probe) string {
	if probe.Hop == vmfacts.HopHosts {
		return cmp.Or(probe.Server, string(probe.Hop))
	}
	parts := []string{string(probe.Hop), probe.Container, strings.TrimSuffix(probe.Server, ":53")}
	return ascii(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " "))
}

func answerCount(probe vmfacts.Probe) string {
	if probe.Asked == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d", probe.Answered, probe.Asked)
}

func whatItSaid(probe vmfacts.Probe) string {
	if probe.Asked == 0 {
		return "not tested: " + probe.NotAsked
	}
	var said []string
	switch n := len(probe.Addresses); {
	case n > 2:
		said = append(said, fmt.Sprintf("%s and %d more", probe.Addresses[0], n-1))
	case n > 0:
		said = append(said, strings.Join(probe.Addresses, " "))
	}
	for _, failure := range probe.Failures {
		said = append(said, fmt.Sprint(failure.Count, " ", failure.Status.InWords()))
	}
	if probe.Slow > 0 {
		said = append(said, fmt.Sprint(probe.Slow, " slow"))
	}
	return cmp.Or(strings.Join(said, ", "), "no entry")
}

// ascii keeps the columns straight, whatever a container calls itself.
func ascii(text string) string {
	quoted := strconv.QuoteToASCII(text)
	return quoted[1 : len(quoted)-1]
}
