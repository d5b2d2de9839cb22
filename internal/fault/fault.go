// Package fault is the error that reaches an operator: what happened, what to do next, and how to exit.
package fault

import "errors"

// Code is the process's exit status. Ours start at 10, since a Go panic exits 2.
type Code int

// The exit codes that runbooks depend on.
const (
	OK            Code = 0
	Failed        Code = 1
	Problems      Code = 10
	Refused       Code = 11
	Busy          Code = 12
	CommitUnknown Code = 13
	NotRecovered  Code = 14
	Interrupted   Code = 130
)

// Error holds only text that is safe to print: it never wraps a driver's error, which could quote a secret.
type Error struct {
	Code    Code   `json:"-"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
}

func (e *Error) Error() string { return e.Message }

// New returns an Error that exits with code.
func New(code Code, message, hint string) error {
	return &Error{Code: code, Message: message, Hint: hint}
}

// Of returns err as an Error, giving a general hint to one that has none.
func Of(err error) Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return *known
	}
	return Error{Code: Failed, Message: err.Error(), Hint: "Fix the cause and run the command again."}
}

// Is reports whether err exits with code.
func Is(err error, code Code) bool { return err != nil && Of(err).Code == code }

// Interruption is the error for SIGINT and SIGTERM.
func Interruption() error {
	return New(Interrupted, "Interrupted.", "Run the command again to finish the job.")
}
