package files

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// A file up to this size is held whole, so that an error in it can be given its line.
const smallFile = 4 << 20

// asItComes decodes as encoding/json does, but without first reading all of the text to validate it.
var asItComes = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// Load reads and decodes a file. What its values must satisfy is left to the caller.
func (f Format[T]) Load(path string) (*T, error) {
	file, err := f.File.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, smallFile))
	if err != nil {
		return nil, err
	}
	whole := io.MultiReader(bytes.NewReader(head), file)
	if len(head) == smallFile && f.opens(head) {
		return f.decodeStream(path, whole)
	}
	text, err := io.ReadAll(whole)
	if err != nil {
		return nil, err
	}
	return f.Parse(path, text)
}

// opens reports whether head is the start of a file of this format, in a version that is understood.
func (f Format[T]) opens(head []byte) bool {
	var header Header
	_ = json.Unmarshal(head, &header, asItComes) // it fills in what comes before the cut
	return header.Kind == f.Tag && header.FormatVersion >= 1 && header.FormatVersion <= f.Version
}

// decodeStream never holds the text, which is larger than what it decodes to.
func (f Format[T]) decodeStream(path string, text io.Reader) (*T, error) {
	var file T
	err := json.UnmarshalRead(text, &file, asItComes)
	if err == nil {
		return &file, nil
	}
	if unreadable, ok := errors.AsType[*fault.Error](err); ok {
		return nil, unreadable
	}
	why := "its JSON has another shape"
	if _, badSyntax := errors.AsType[*jsontext.SyntacticError](err); badSyntax {
		why = "it is not JSON"
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		why = "it is cut short"
	}
	return nil, fault.Advise(err, fault.Failed, f.unusable(path, why), f.Hint)
}
