package store

import (
	"fmt"

	"github.com/lib/pq"
)

// dialect is the SQL that differs between the engines.
//
// Behind a pooler the next client gets the same server session, so nothing may stay set or locked in it. PostgreSQL
// ends our settings and our lock with the transaction. MySQL cannot, and is told to drop them straight after.
type dialect struct {
	moment  string // the time in UTC, the server's identity, and whether it is a standby
	columns string // table, column, nullable

	limits string // run at the start of each transaction
	alone  string // sent in one message with a statement that has no transaction around it
	reset  string // run after either

	index      string // instances.index, a reserved word
	byKey      string // makes MySQL lock by primary key even where a scan looks cheaper
	timePrefix string // types a timestamp literal
	// text spells a string literal. Parameters would split a message in two, which a pooler may send to two servers.
	text func(string) string

	lock, unlock string // wait 2 s for the repair lock, and free it
	// A client that freezes inside the write would block the publisher, so the server is told to hang up on it.
	hangUpWhenIdle string
}

const postgresLimits = "SET LOCAL lock_timeout = '2s'; SET LOCAL statement_timeout = '30s'"

var postgres = dialect{
	moment: `(now() AT TIME ZONE 'UTC'),
		concat_ws(' ', inet_server_addr(), inet_server_port(), extract(epoch FROM pg_postmaster_start_time())),
		pg_is_in_recovery()`,
	columns: `SELECT c.relname, a.attname, NOT a.attnotnull FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE a.attnum > 0 AND NOT a.attisdropped AND pg_table_is_visible(c.oid) AND c.relname IN (%s)`,
	limits:     postgresLimits,
	alone:      postgresLimits + "; ",
	index:      `i."index"`,
	timePrefix: "TIMESTAMP ",
	text:       pq.QuoteLiteral,
	// The key is "boshdnsr" as a number. Advisory locks are per database.
	lock: `SET LOCAL tcp_keepalives_idle = 30; SET LOCAL tcp_keepalives_interval = 10; SET LOCAL tcp_keepalives_count = 3;
		SELECT 1 FROM pg_advisory_xact_lock(7093014830330573682)`,
	// The setting exists since 9.6.
	hangUpWhenIdle: "SELECT set_config(name, '10s', true) FROM pg_settings WHERE name = 'idle_in_transaction_session_timeout'",
}

const mysqlLockName = "LEFT(CONCAT('bosh-dns-repair:', DATABASE()), 64)"

var mysql = dialect{
	moment: `UTC_TIMESTAMP(6), CONCAT_WS(' ', @@hostname, @@port, @@server_id),
		CONCAT(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only`,
	columns: `SELECT table_name, column_name, is_nullable = 'YES' FROM information_schema.columns
		WHERE table_schema = DATABASE() AND table_name IN (%s)`,
	// Each server runs only the comments meant for it. MySQL 8 would otherwise serve a cached auto_increment.
	limits: "SET SESSION autocommit = 1, innodb_lock_wait_timeout = 2, lock_wait_timeout = 2" +
		" /*!50708 , max_execution_time = 30000 */ /*!80003 , information_schema_stats_expiry = 0 */" +
		" /*M!100101 , max_statement_time = 30 */",
	reset: "SET SESSION autocommit = DEFAULT, innodb_lock_wait_timeout = DEFAULT, lock_wait_timeout = DEFAULT," +
		" wait_timeout = DEFAULT /*!50708 , max_execution_time = DEFAULT */" +
		" /*!80003 , information_schema_stats_expiry = DEFAULT */ /*M!100101 , max_statement_time = DEFAULT */",
	index: "i.`index`",
	byKey: " FORCE INDEX (PRIMARY)",
	// Hexadecimal reads the same whether or not the server takes a backslash for an escape.
	text:           func(text string) string { return fmt.Sprintf("_utf8 X'%x'", text) },
	lock:           "SELECT GET_LOCK(" + mysqlLockName + ", 2)",
	unlock:         "DO RELEASE_LOCK(" + mysqlLockName + ")",
	hangUpWhenIdle: "SET SESSION wait_timeout = 10",
}
