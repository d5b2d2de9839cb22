package records

import (
	"errors"
	"fmt"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/boshdns"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
	"github.com/bosh-dns-repair/bosh-dns-repair/internal/files"
)

// LoadAliases reads jobs' dns/aliases.json files.
func LoadAliases(paths []string) (loaded []boshdns.AliasFile, err error) {
	for _, path := range paths {
		text, err := files.Aliases.Read(path)
		if err != nil {
			return nil, err
		}
		file, err := boshdns.ParseAliasFile(path, text)
		if err != nil {
			return nil, fault.Wrap(err, fault.Failed,
				fmt.Sprintf("%s is not a usable aliases file: %s.", path, jobFileProblem(text, err)),
				"Give a job's dns/aliases.json, which maps each alias to a list of names.")
		}
		loaded = append(loaded, file)
	}
	return loaded, nil
}

func jobFileProblem(text []byte, err error) string {
	if errors.Is(err, boshdns.ErrUnnamedAlias) {
		return err.Error()
	}
	return files.JSONProblem(text, err)
}
