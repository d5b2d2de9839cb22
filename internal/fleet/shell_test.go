package fleet

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAScriptIsRunWholeOrNotAtAll(t *testing.T) {
	sent := inOneRead("echo 'größe'\necho \"a\\\\b\"\n")
	for input, want := range map[string]string{
		sent + "echo next\n": "größe\na\\b\nnext\n",
		sent[:len(sent)-3]:   "",
	} {
		bash := exec.Command("bash", "-s")
		bash.Env = append(bash.Environ(), "LC_ALL=C.UTF-8")
		bash.Stdin = strings.NewReader(input)
		output, _ := bash.CombinedOutput() // a read that ends early fails
		same(t, input, string(output), want)
	}
}
