package director

import "testing"

func TestABroadcastThatNobodyAnswersLeavesNATSLost(t *testing.T) {
	for result, lost := range map[string]bool{
		"2 agents in 10000ms (0 successful, 0 failed, 2 unresponsive)": true,
		"2 agents in 10000ms (1 successful, 0 failed, 1 unresponsive)": false,
	} {
		var history natsHistory
		for _, message := range []string{"NATS client error: Could not connect", sendingLine + "2 agents", attemptedLine + result} {
			history.hear(message)
		}
		if history.lost != lost {
			t.Errorf("after %q, lost is %t", result, history.lost)
		}
	}
}
