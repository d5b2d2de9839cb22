package session

import (
	"context"
	"fmt"
	"time"
)

// CallAPI renews Contact.
func (s *Session) CallAPI(ctx context.Context) {
	if s.API != nil {
		s.Contact = s.API.Contact(ctx, s.Director().UUID)
		s.contactedAt = time.Now()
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
		return fmt.Sprintf("The API at %s could not be used: %s.", s.APIURL, contact.Problem)
	case s.APIIsForeign():
		return fmt.Sprintf("The API at %s is another director's: its UUID is %s, and the database's is %s.",
			s.APIURL, contact.UUID, s.Director().UUID)
	case contact.LoginProblem != "":
		return fmt.Sprintf("The login to the API at %s failed: %s.", s.APIURL, contact.LoginProblem)
	}
	return ""
}
