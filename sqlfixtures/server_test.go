package sqlfixtures

import (
	"net"
	"os"
	"testing"
)

func TestEveryScenarioPlantsAndTheServerLeavesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs database servers")
	}
	installations, err := Installations()
	if err != nil {
		t.Fatal(err)
	}
	for _, installation := range installations {
		t.Run(installation.Name, func(t *testing.T) {
			t.Parallel()
			server, err := Start(installation, nil)
			if err != nil {
				t.Fatal(err)
			}
			for _, scenario := range Scenarios() {
				plant(t, server, V270, scenario)
			}
			for _, release := range []Release{V262, V268, V283} {
				plant(t, server, release, Healthy)
			}

			server.Stop()
			if _, err := os.Stat(server.dir); err == nil {
				t.Errorf("%s is still there", server.dir)
			}
			if conn, err := net.Dial("tcp", server.Address()); err == nil {
				conn.Close()
				t.Error("the server still listens")
			}
		})
	}
}

func plant(t *testing.T, server *Server, release Release, scenario Scenario) {
	t.Helper()
	db, err := server.NewDatabase(release)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Plant(scenario, nil); err != nil {
		t.Fatalf("%s on %s: %v", scenario.Name, release, err)
	}
	var rows int
	if err := db.Get(&rows, "SELECT COUNT(*) FROM local_dns_blobs"); err != nil || rows != len(scenario.Rows) {
		t.Errorf("%s on %s: %d rows, want %d (%v)", scenario.Name, release, rows, len(scenario.Rows), err)
	}
}

func TestAMissingServerIsAnError(t *testing.T) {
	t.Setenv(PrefixesVariable, t.TempDir())
	if _, err := Installations(); err == nil {
		t.Error("an empty prefix was accepted")
	}
}
