package store

// dialect is the SQL that differs between the engines.
type dialect struct {
	now     string // UTC, whatever the session's zone
	columns string // table, column, nullable
	limits  string // run at the start of each transaction
	// sessionLimits is run before a statement that has no transaction around it.
	sessionLimits string

	index      string // instances.index, a reserved word
	byKey      string // makes MySQL lock by primary key even where a scan looks cheaper
	timePrefix string // types a timestamp literal

	lock string // waits 2 s for the repair lock, which belongs to the session
	// A client that freezes inside the write would block the publisher, so the server is told to hang up on it.
	impatient, patient string
}

var postgres = dialect{
	now: "(now() AT TIME ZONE 'UTC')",
	columns: `SELECT c.relname, a.attname, NOT a.attnotnull FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE a.attnum > 0 AND NOT a.attisdropped AND pg_table_is_visible(c.oid) AND c.relname IN (%s)`,
	limits:        "SET LOCAL lock_timeout = '2s'; SET LOCAL statement_timeout = '30s'",
	sessionLimits: "SET lock_timeout = '2s'; SET statement_timeout = '30s'",
	index:         `i."index"`,
	timePrefix:    "TIMESTAMP ",
	// The key is "boshdnsr" as a number. Advisory locks are per database.
	lock: `SET lock_timeout = '2s'; SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
		SELECT 1 FROM pg_advisory_lock(7093014830330573682)`,
	// The setting exists since 9.6.
	impatient: "SELECT set_config(name, '10s', true) FROM pg_settings WHERE name = 'idle_in_transaction_session_timeout'",
}

var mysql = dialect{
	now: "UTC_TIMESTAMP(6)",
	columns: `SELECT table_name, column_name, is_nullable = 'YES' FROM information_schema.columns
		WHERE table_schema = DATABASE() AND table_name IN (%s)`,
	// Each server runs only the comments meant for it. MySQL 8 would otherwise serve a cached auto_increment.
	limits: "SET SESSION innodb_lock_wait_timeout = 2, lock_wait_timeout = 2 /*!50708 , max_execution_time = 30000 */" +
		" /*!80003 , information_schema_stats_expiry = 0 */ /*M!100101 , max_statement_time = 30 */",
	sessionLimits: "SET SESSION autocommit = 1, innodb_lock_wait_timeout = 2, lock_wait_timeout = 2",
	index:         "i.`index`",
	byKey:         " FORCE INDEX (PRIMARY)",
	lock:          "SELECT GET_LOCK(LEFT(CONCAT('bosh-dns-repair:', DATABASE()), 64), 2)",
	impatient:     "SET SESSION wait_timeout = 10",
	patient:       "SET SESSION wait_timeout = 3600",
}
