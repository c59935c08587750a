package diag

import "testing"

func TestAClueFindsItsLine(t *testing.T) {
	const text = "# config\nkubelet:\n  config-dir: a\n  extraConfig: b\n  config: c\nconfig: d\n"
	for want, clues := range map[int][]Clue{
		0: {{"dir"}, {"config", "kubelet"}, {"Config"}, {"kubelet", "d"}},
		2: {{"kubelet"}, {"kubelet", ""}},
		5: {{"config"}, {"kubelet", "config"}},
		6: {{"config", "d"}},
	} {
		for _, clue := range clues {
			if got := clue.LineIn([]byte(text)); got != want {
				t.Errorf("%q: got line %d, want %d", clue, got, want)
			}
		}
	}
}
