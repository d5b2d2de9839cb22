package session

import (
	"context"
	"fmt"

	"github.com/bosh-dns-repair/bosh-dns-repair/internal/fault"
)

// CallAPI renews Contact.
func (s *Session) CallAPI(ctx context.Context) {
	if s.API != nil {
		s.Contact = s.API.Contact(ctx, s.Director().UUID)
	}
}

// APIMatches reports whether the API answered with the database's UUID.
func (s *Session) APIMatches() bool { return s.API != nil && s.Contact.UUID == s.Director().UUID }

// APIIsForeign reports whether the API answered as another director.
func (s *Session) APIIsForeign() bool { return s.Contact.UUID != "" && !s.APIMatches() }

// LoggedIn reports whether this director's API accepted a login.
func (s *Session) LoggedIn() bool { return s.APIMatches() && s.Contact.User != "" }

// APITrouble says what is wrong with the API, if anything.
func (s *Session) APITrouble() string {
	switch contact := s.Contact; {
	case contact.Problem != "":
		return fmt.Sprintf("The API at %s could not be used: %s.", s.API.URL, contact.Problem)
	case s.APIIsForeign():
		return fmt.Sprintf("The API at %s is another director's: its UUID is %s, and the database's is %s.",
			s.API.URL, contact.UUID, s.Director().UUID)
	case contact.LoginProblem != "":
		return fmt.Sprintf("The login to the API at %s failed: %s.", s.API.URL, contact.LoginProblem)
	}
	return ""
}

// RequireOneDirector refuses a write when the API and the database disagree on who the director is.
func (s *Session) RequireOneDirector() error {
	if s.APIIsForeign() {
		return fault.New(fault.Refused, s.APITrouble(), "Point --environment and the database at the same director.")
	}
	return nil
}
