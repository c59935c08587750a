package decide

import "testing"

func TestIsCalled(t *testing.T) {
	for hostname, want := range map[string]bool{"cp1.example.net": true, "cp1": true, "cp10": false, "cp1.example": false} {
		if got := IsCalled("cp1.example.net", hostname); got != want {
			t.Errorf("%s: got %v, want %v", hostname, got, want)
		}
	}
}
