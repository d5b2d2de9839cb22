package report

import (
	"strings"
	"testing"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
)

func TestACommandAfterARubyErrorIsCompletedAndNotWrapped(t *testing.T) {
	complete := Advice{Complete: func(words []string) string {
		return program + " " + strings.Join(words, " ") + " --ssh prod"
	}}
	next := advice.Say("undefined method `id' for nil. Changes were made: ").Command("bosh-dns-repair history")
	got := new(Page).wrap(complete.apply(next.Say(" lists them.")).Text, 30)
	want := "undefined method `id' for nil.\nChanges were made:\n`bosh-dns-repair history --ssh prod`\nlists them."
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
