package report

import (
	"strings"
	"testing"
)

func TestACommandAfterARubyErrorIsCompletedAndNotWrapped(t *testing.T) {
	page := Page{advice: Advice{Complete: func(words []string) string {
		return program + " " + strings.Join(words, " ") + " --ssh prod"
	}}}
	got := page.wrap("undefined method `id' for nil. Changes were made: `bosh-dns-repair history` lists them.", 30)
	want := "undefined method `id' for nil.\nChanges were made:\n`bosh-dns-repair history --ssh prod`\nlists them."
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
