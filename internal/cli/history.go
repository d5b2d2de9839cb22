package cli

import "context"

func (r *run) history(context.Context, string) error {
	book := r.journal()
	entries, damaged := book.Read()
	r.doc.AddHistory(book, entries, damaged)
	return nil
}
