// Package fault is the error that reaches an operator: what kind it is, what happened, and what to do next.
package fault

import (
	"errors"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/advice"
)

// Kind says how a run ended. Package report turns it into the exit code.
type Kind int

// The ways in which a run can end.
const (
	OK            Kind = iota
	Usage              // a mistake on the command line
	Failed             // a failure to look
	Problems           // findings, or changes that a preview left pending
	Refused            // a guard or the operator said no
	Busy               // it may work later
	CommitUnknown      // a write got no answer
	NotRecovered       // a recovery was not seen
	Interrupted
)

// Error prints only its Message. Its cause is kept for errors.Is and never shown, since it could quote a secret.
type Error struct {
	Kind    Kind   `json:"-"`
	Message string `json:"message"`
	Hint    string `json:"hint"`

	commands []string // those in the Hint
	cause    error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the cause, or nil.
func (e *Error) Unwrap() error { return e.cause }

// New returns an Error that has no other error behind it.
func New(kind Kind, message, hint string) error { return Wrap(nil, kind, message, hint) }

// Wrap returns an Error that words cause.
func Wrap(cause error, kind Kind, message, hint string) error {
	return &Error{Kind: kind, Message: message, Hint: hint, cause: cause}
}

// Advise is Wrap for a hint that names commands. cause may be nil.
func Advise(cause error, kind Kind, message string, next advice.Advice) error {
	return &Error{Kind: kind, Message: message, Hint: next.Text, commands: next.Commands, cause: cause}
}

// Advice returns the hint with its commands.
func (e Error) Advice() advice.Advice { return advice.Advice{Text: e.Hint, Commands: e.commands} }

// Of returns err as an Error, giving a general hint to one that has none.
func Of(err error) Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return *known
	}
	return Error{Kind: Failed, Message: err.Error(), Hint: "Fix the cause and run the command again.", cause: err}
}

// Is reports whether err is of that kind.
func Is(err error, kind Kind) bool { return err != nil && Of(err).Kind == kind }

// Interruption is the error for SIGINT and SIGTERM.
func Interruption() error {
	return New(Interrupted, "Interrupted.", "Run the command again to finish the job.")
}
