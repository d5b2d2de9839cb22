package store

import (
	"context"

	"github.com/jmoiron/sqlx"
)

// Now implements Database.
func (s *Store) Now(ctx context.Context) (moment Moment, err error) {
	err = s.reading(ctx, func(ctx context.Context, tx *sqlx.Tx) error {
		moment, err = s.moment(ctx, tx)
		return err
	})
	return moment, err
}

// moment is part of every read, because a proxy may send each transaction to another server.
func (s *Store) moment(ctx context.Context, tx *sqlx.Tx) (moment Moment, err error) {
	server := &moment.Server
	err = tx.QueryRowContext(ctx, "SELECT "+s.dialect.moment).Scan(&moment.DatabaseTime, &server.ID, &server.Standby)
	if err != nil {
		return moment, err
	}
	moment.DatabaseTime = moment.DatabaseTime.UTC()
	server.Connection = s.link.Connections()
	err = tx.SelectContext(ctx, &moment.Tasks, `SELECT id, type, COALESCE(deployment_name, '') AS deployment,
		COALESCE(checkpoint_time, t.timestamp) AS checked_in FROM tasks t
		WHERE state IN ('processing', 'cancelling') ORDER BY id`)
	return moment, err
}
