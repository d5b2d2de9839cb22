package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cloudfoundry/bosh-cli/v7/ui/table"
	"github.com/mitchellh/go-wordwrap"
)

const (
	width = 80
	// unbreakable stands for a space inside a command while a paragraph is wrapped.
	unbreakable = '\uE000'
)

// Page writes text that fits 80 columns. Everything passes through Escape, since much of it comes from the database.
type Page struct {
	Out    io.Writer
	Colour bool

	started bool
}

// Escape shows control characters, so that no text can move the cursor or forge a line.
func Escape(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return safe.String()
}

// wrap keeps each `command` on one line, where it can be copied.
func wrap(text string, columns int) string {
	spans := strings.Split(Escape(text), "`")
	for i := 1; i < len(spans)-1; i += 2 {
		if len(spans[i]) < width-8 {
			spans[i] = strings.ReplaceAll(spans[i], " ", string(unbreakable))
		}
	}
	return strings.ReplaceAll(wordwrap.WrapString(strings.Join(spans, "`"), uint(max(columns, 20))), string(unbreakable), " ")
}

func (p *Page) line(text string) {
	p.started = true
	_, _ = fmt.Fprintln(p.Out, text) // there is nowhere left to report a closed output
}

func (p *Page) gap() {
	if p.started {
		p.line("")
	}
}

// paragraph starts with lead, and indents the following lines as far.
func (p *Page) paragraph(lead, text string) {
	indent := strings.Repeat(" ", utf8.RuneCountInString(lead))
	p.line(lead + strings.ReplaceAll(wrap(text, width-len(indent)), "\n", "\n"+indent))
}

// paint colours a word by what it means.
func (p *Page) paint(word string) string {
	colour := ""
	switch word {
	case "critical", "failed", "fault":
		colour = "31"
	case "warning", "unproven", "left", "pending":
		colour = "33"
	case "recovered", "passed", "ok", "done":
		colour = "32"
	}
	if !p.Colour || colour == "" {
		return word
	}
	return "\x1b[" + colour + "m" + word + "\x1b[0m"
}

// table prints rows as bosh does, in the order given, and wraps the last column.
func (p *Page) table(titles []string, rows [][]string) {
	rows = append([][]string{titles}, rows...)
	last, used := len(titles)-1, 0
	for column := range last {
		widest := 0
		for _, row := range rows {
			widest = max(widest, len(Escape(row[column])))
		}
		used += widest + 2
	}
	var text strings.Builder
	writer := table.NewWriter(&text, "-", " ", "  ")
	for _, row := range rows {
		values := make([]table.Value, len(row))
		for column, cell := range row[:last] {
			values[column] = table.ValueFmt{V: table.NewValueString(Escape(cell)), Func: func(format string, args ...any) string {
				return p.paint(fmt.Sprintf(format, args...))
			}}
		}
		values[last] = table.NewValueString(wrap(row[last], width-used))
		writer.Write(nil, values)
	}
	_ = writer.Flush() // a strings.Builder cannot fail
	for line := range strings.Lines(text.String()) {
		p.line(strings.TrimRight(line, " \n"))
	}
}
