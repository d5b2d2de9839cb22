package main

// watchGuards keep an unattended run from doing harm, and a metric or a gate from giving good news that was not seen.
var watchGuards = []guard{
	{"watch repairs only when asked", watch + "repair",
		`!w.Repair`, `false`, watch + "TestNothingIsRepairedUnasked"},
	{"watch backs off", watch + "admit",
		`now.Before(b.next)`, `false`, watch + "TestRepairsBackOffWhileTheDamageKeepsComing"},
	{"nothing runs during a backup or a restore", watch + "unlessPaused",
		`!since.IsZero()`, `false`, watch + "TestNothingRunsDuringAPause"},
	{"old results are not served as new", watch + "Metrics",
		`time.Since(last.at) > w.Interval+w.TimeLimit()+stopGrace`, `false`, watch + "TestAScrapeStartsNoRoundAndGetsNoOldResults"},
	{"a failed check clears no finding", watch + "compare",
		`whole && !check.Skipped(now.Skipped, finding.Check)`, `true`, watch + "TestAFindingIsLoggedOnceAndGoesOnlyWhenItsCheckHasRun"},
	{"a snapshot does not fill the disk", watch + "hasRoom",
		`freeBytes >= leastFreeBytes`, `true`, watch + "TestASnapshotNeverFillsADiskOrIsLeftHalfWritten"},
	{"--rows-only runs no step", repair + "gate",
		`options.RowsOnly`, `false`, repair + "TestRowsOnlyNeverDeletesOrRunsAStep"},
	{"--rows-only deletes no row", repair + "onlyUpdates",
		`change.After == nil`, `false`, repair + "TestRowsOnlyNeverDeletesOrRunsAStep"},
	{"a finding that was not looked for is not gone", diff + "compareFindings",
		`check.Skipped(after.Skipped, finding.Check)`, `false`, diff + "TestAFindingIsNewIfItGrewAndGoneOnlyIfItWasLookedFor"},
	{"diff does not pass by looking away", diff + "compare",
		`lacking != ""`, `false`, diff + "TestANewSnapshotThatCheckedLessIsRefused"},
	{"a second failing name is new", diff + "compareFindings",
		`hasNewSubject(finding, before.Findings, after.Findings)`, `false`, diff + "TestASecondSubjectThatFailsInTheSameWayIsNew"},
	{"a VM that was not checked is not said to trust a CA", diff + "trustIn",
		`trust.NotChecked == 0`, `true`, diff + "TestACAIsEverywhereOnlyIfEveryVMWasSeenToTrustIt"},
}
