package journal

import (
	"encoding/json"
	"io"
	"os"
)

// skimEntry reads an entry without its large parts. It returns nil for a file that only a whole read can judge.
func skimEntry(path string) *Entry {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, err := readHead(json.NewDecoder(file))
	if err != nil || !endsWhole(file) {
		return nil
	}
	entry, err := format.Parse(path, head)
	if err != nil || entry.ID != idOf(path) || entry.complete() != "" {
		return nil
	}
	entry.skimmed = true
	return entry
}

// readHead returns the object without its plan. The first release wrote two small keys after the plan, so there it is
// stepped over, which takes time but no memory.
func readHead(decoder *json.Decoder) ([]byte, error) {
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	head := map[string]json.RawMessage{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if key == "plan" && head["verdict"] != nil {
			break
		}
		if key == "plan" {
			err = skipValue(decoder)
		} else {
			var value json.RawMessage
			err = decoder.Decode(&value)
			head[key] = value
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(head)
}

func skipValue(decoder *json.Decoder) error {
	depth := 0
	for {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth == 0 {
			return nil
		}
	}
}

// endsWhole catches a file that was cut short after its head.
func endsWhole(file *os.File) bool {
	const ending = "\n}\n"
	if _, err := file.Seek(-int64(len(ending)), io.SeekEnd); err != nil {
		return false
	}
	last, err := io.ReadAll(file)
	return err == nil && string(last) == ending
}
