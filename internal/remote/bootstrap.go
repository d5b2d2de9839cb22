package remote

import (
	"bufio"
	_ "embed"
	"fmt"
	"io"
	"strings"

	"github.com/kballard/go-shellquote"
)

//go:embed bootstrap.sh
var bootstrapScript string

const (
	// statusPrefix tells our lines from whatever a login script prints.
	statusPrefix = "bosh-dns-repair: "
	// folderPrefix starts the name of the folder that bootstrap.sh makes.
	folderPrefix = ".bosh-dns-repair."
)

// stage is the first word of a status line.
type stage string

// bootstrap.sh says all of these but the last two.
const (
	stagePlatform stage = "platform"
	stageEnded    stage = "ended"
	noSudo        stage = "no-sudo"
	sudoRefused   stage = "sudo-refused"
	noDirector    stage = "no-director"
	unwritable    stage = "unwritable"
	noExec        stage = "noexec"
	uploadStalled stage = "upload-stalled"
	wrongDigest   stage = "wrong-digest"
	stageServing  stage = "serving"
	// hungUp stands for the end of the output.
	hungUp stage = ""
)

type status struct {
	stage  stage
	detail string
}

func bootstrapCommand(landmark string, outline []string) string {
	return "exec " + shellquote.Join(append([]string{"sh", "-c", bootstrapScript, "bosh-dns-repair", landmark}, outline...)...)
}

func writeStatus(out io.Writer, s status) error {
	_, err := fmt.Fprintf(out, "\n%s%s %s\n", statusPrefix, s.stage, s.detail)
	return err
}

func readStatus(in *bufio.Reader) status {
	for {
		line, err := in.ReadString('\n')
		if err != nil {
			return status{stage: hungUp}
		}
		if rest, ours := strings.CutPrefix(line, statusPrefix); ours {
			word, detail, _ := strings.Cut(strings.TrimSpace(rest), " ")
			return status{stage(word), detail}
		}
	}
}

// upload starts with a header of exactly 80 bytes, so that the script can read it without taking any of the binary.
func upload(out io.Writer, sent binary) {
	// After a failure here, the next status line says why.
	_, _ = fmt.Fprintf(out, "%x %15d", sent.digest, sent.size)
	_, _ = io.Copy(out, io.NewSectionReader(sent.file, 0, sent.size))
}
