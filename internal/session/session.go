// Package session finds one director's database, VM and API, and reads them into a snapshot.
package session

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/bosh-dns-repair/bosh-dns-repair/director"
	"github.com/bosh-dns-repair/bosh-dns-repair/dnsblob"
)

// Session is an open connection to one director.
type Session struct {
	Parts
	// Contact is the API's last answer.
	Contact director.Contact
	// Notes say what could not be used, and why.
	Notes []string

	connection  io.Closer
	contactedAt time.Time
	standby     bool
	lastBlob    cachedBlob
	// lastServer is the one that gave the last snapshot.
	lastServer string
}

// New learns who the director is, and whether its database can speak for it.
func New(ctx context.Context, parts Parts) (*Session, error) {
	s := &Session{Parts: parts}
	s.CallAPI(ctx)
	var name, version string
	if s.Config != nil {
		name, version = s.Config.Name, s.Config.Version
	}
	if s.APIMatches() {
		name = cmp.Or(name, s.Contact.Name)
		version = cmp.Or(version, s.Contact.Version)
	}
	s.Store.SetRelease(name, version)
	if trouble := s.APITrouble(); trouble != "" {
		s.Notes = append(s.Notes, trouble)
	}

	moment, err := s.Store.Now(ctx)
	if err != nil {
		return nil, err
	}
	s.standby = moment.Server.Standby
	s.Notes = append(s.Notes, s.skewNotes(moment)...)
	return s, nil
}

// Close disconnects.
func (s *Session) Close() {
	if s.connection != nil {
		_ = s.connection.Close()
	}
}

// Director returns who the director is.
func (s *Session) Director() dnsblob.Director {
	who := s.Store.Director()
	who.Standby = s.standby
	return who
}
