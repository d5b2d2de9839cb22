package advice

import (
	"slices"
	"strings"
	"testing"
)

func TestOnlyCommandsAreRewritten(t *testing.T) {
	first := Say("Set `a b`, then run ").Command("a", "b", "a c").Say(".")
	got := first.Then(Advice{}).Then(Run("a")).Rewrite(strings.ToUpper)
	if got.Text != "Set `a b`, then run `A`, `B` and `A C`. Run `A`." || !slices.Equal(got.Commands, []string{"A", "B", "A C"}) {
		t.Errorf("got %+v", got)
	}
	if first.Commands[0] != "a" {
		t.Errorf("the original changed: %+v", first)
	}
}
