package report

import (
	"fmt"
	"io"
	"regexp"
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
	// Stamp, if set, gives what each line starts with.
	Stamp func() string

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

// codeSpan must end a word, since Ruby's errors, which we quote, open a `name' with a backtick and never close it.
var codeSpan = regexp.MustCompile("`[^`]+`\\B")

// wrap breaks no line inside backticks, so that what stands there can be copied.
func (p *Page) wrap(text string, columns int) string {
	text = codeSpan.ReplaceAllStringFunc(Escape(text), func(span string) string {
		return strings.ReplaceAll(span, " ", string(unbreakable))
	})
	return strings.ReplaceAll(wordwrap.WrapString(text, uint(max(columns, 20))), string(unbreakable), " ")
}

func (p *Page) line(text string) {
	p.started = true
	if p.Stamp != nil {
		text = p.Stamp() + strings.ReplaceAll(text, "\n", "\n"+p.Stamp())
	}
	_, _ = fmt.Fprintln(p.Out, text) // whoever gave Out watches it for errors
}

// Status prints a line of progress that stays.
func (p *Page) Status(text string) {
	p.started = true
	p.gap()
	p.line(Escape(text) + "...")
}

func (p *Page) gap() {
	if p.started && p.Stamp == nil {
		p.line("")
	}
}

// paragraph starts with lead, and indents the following lines as far.
func (p *Page) paragraph(lead, text string) {
	p.line(lead + p.hang(utf8.RuneCountInString(lead), text))
}

// paintedParagraph is paragraph with a coloured word for its lead.
func (p *Page) paintedParagraph(as tone, word, text string) {
	p.line(p.paint(as, word) + " " + p.hang(utf8.RuneCountInString(word)+1, text))
}

func (p *Page) hang(indent int, text string) string {
	return strings.ReplaceAll(p.wrap(text, width-indent), "\n", "\n"+strings.Repeat(" ", indent))
}

func (p *Page) paint(as tone, word string) string {
	if !p.Colour || as == plain {
		return word
	}
	return "\x1b[" + string(as) + "m" + word + "\x1b[0m"
}

// statusRow is a line of a table whose second column is coloured.
type statusRow struct {
	name, status string
	tone         tone
	detail       string
}

func (p *Page) statusTable(name, status, detail string, rows []statusRow) {
	var cells [][]string
	var tones []tone
	for _, row := range rows {
		cells = append(cells, []string{row.name, row.status, row.detail})
		tones = append(tones, row.tone)
	}
	p.table([]string{name, status, detail}, cells, tones...)
}

// table prints rows as bosh does, in the order given, and wraps the last column. tones colour the second, row by row.
func (p *Page) table(titles []string, rows [][]string, tones ...tone) {
	rows = append([][]string{titles}, rows...)
	tones = append([]tone{plain}, tones...)
	last := len(titles) - 1
	used := 0
	for column := range last {
		widest := 0
		for _, row := range rows {
			widest = max(widest, len(Escape(row[column])))
		}
		used += widest + 2
	}
	var text strings.Builder
	writer := table.NewWriter(&text, "-", " ", "  ")
	for i, row := range rows {
		values := make([]table.Value, len(row))
		for column, cell := range row[:last] {
			values[column] = table.NewValueString(Escape(cell))
		}
		values[last] = table.NewValueString(p.wrap(row[last], width-used))
		if i < len(tones) {
			values[1] = table.ValueFmt{V: values[1], Func: func(format string, args ...any) string {
				return p.paint(tones[i], fmt.Sprintf(format, args...))
			}}
		}
		writer.Write(nil, values)
	}
	_ = writer.Flush() // a strings.Builder cannot fail
	for line := range strings.Lines(text.String()) {
		p.line(strings.TrimRight(line, " \n"))
	}
}
