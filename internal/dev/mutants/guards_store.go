package main

// onPostgres spares a guard that is the same on both engines the start of a second server.
const onPostgres = "/postgres"

// storeGuards are in the SQL, or next to it.
var storeGuards = []guard{
	{"a read cannot write", store + "reading",
		`true`, `false`, store + "TestAReadSeesOneMomentAndCannotWrite" + onPostgres},
	{"a read sees one moment", store + "reading",
		`sql.LevelRepeatableRead`, `sql.LevelReadCommitted`, store + "TestAReadSeesOneMomentAndCannotWrite" + onPostgres},
	{"one repair writes at a time", store + "locked",
		`if err := t.lock(ctx); err != nil`, leftOut, store + "TestOnlyOneRepairHoldsTheLock" + onPostgres},
	{"a refusal is not committed", store + "locked",
		`workErr != nil`, `false`, store + "TestNothingIsCommittedUnlessTheWorkAgrees" + onPostgres},
	{"a COMMIT with no answer may have landed", store + "locked",
		`committing = true`, leftOut, store + "TestOnlyACutAtCommitLeavesTheOutcomeUnknown" + onPostgres},
	{"the rows are compared with the plan", store + "write",
		`len(changed) > 0`, `false`, store + "TestRowsAreComparedUnderTheLock" + onPostgres},
	{"the rows stay locked after the comparison", store + "write",
		` FOR UPDATE`, ``, store + "TestRowsStayLockedFromTheComparisonToTheWrite" + onPostgres},
	{"no row with a blob is deleted", store + "deleteBlobs",
		`blob_id IS NULL AND `, ``, store + "TestEachStatementIsSafeWithoutTheComparison" + onPostgres},
	{"a statement matches only a row that is unchanged", store + "unchanged",
		`idIn("id", alike[state])+" AND "+state`, `"1 = 1"`,
		store + "TestEachStatementIsSafeWithoutTheComparison" + onPostgres},
	{"a statement must match all of its rows", store + "execExactly",
		`rows == int64(len(ids))`, `true`, store + "TestEachStatementIsSafeWithoutTheComparison" + onPostgres},

	{"the counter is never lowered", store + "RaiseCounter",
		`*next > above`, `false`, store + "TestTheCounterIsNeverLowered" + onPostgres},
	{"the counter is not set back under a publisher", store + "raisePostgresCounter",
		`gap <= shortGap`, `false`, store + "TestTheCounterIsNeverLoweredUnderAPublisherThatOvertakesIt" + onPostgres},
	{"the counter is not raised past its column", store + "RaiseCounter",
		`above > limit`, `false`, store + "TestTheCounterIsNotRaisedPastWhatTheColumnsHold" + onPostgres},
	{"a raise with no answer may have landed", store + "RaiseCounter",
		`effect = Maybe`, leftOut, store + "TestARaiseThatGotNoAnswerMayHaveLanded" + onPostgres},
	{"the row that raises MySQL's counter is rolled back", store + "RaiseCounter",
		`s.director.Engine == dnsblob.Postgres`, `true`, store + "TestTheCounterIsRaisedAndLeavesNoRow/270.7.0/mariadb"},

	{"a probe's write counts only if it matched a row", store + "matchesOneRow",
		`rows == 1`, `true`, store + "TestAProbesWriteCountsOnlyIfItMatchedItsRow" + onPostgres},
	{"an acknowledgement moves only from the version that was read", store + "moveStatement",
		`AND dns_version = %d`, `AND %d >= 0`, store + "TestAProbesWriteCountsOnlyIfItMatchedItsRow" + onPostgres},
	{"an acknowledgement moves only for its own agent", store + "moveStatement",
		`AND agent_id = %s`, `AND %s <> ''`, store + "TestAProbesWriteCountsOnlyIfItMatchedItsRow" + onPostgres},
	{"an acknowledgement is lowered only where it was read", store + "LowerAck",
		`s.link.Connections() == readOn.Connection`, `true`,
		store + "TestAnAcknowledgementIsLoweredOnlyOverTheConnectionThatReadIt" + onPostgres},
	{"the removal of a marker takes no VM's row", store + "RemoveMarker",
		` AND %s`, ` AND (%s OR 1 = 1)`, store + "TestAMarkerIsRemovedOnceAndTakesNoOtherRow" + onPostgres},
}
