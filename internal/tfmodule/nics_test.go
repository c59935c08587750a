package tfmodule

import (
	"fmt"
	"maps"
	"testing"
)

func TestNICsFollowTheirMACs(t *testing.T) {
	// Each letter is a NIC, and a space is a place without one.
	nics := func(letters string) values {
		v := values{"name": "w"}
		for i, letter := range letters {
			if letter != ' ' {
				v[fmt.Sprintf("network_device.%d.mac_address", i)] = string(letter)
				v[fmt.Sprintf("initialization.0.ip_config.%d.ipv4.0.address", i)] = string(letter)
			}
		}
		return v
	}
	for name, c := range map[string]struct{ before, after, want string }{
		"the first goes":               {"abc", "bc", "bca"},
		"one comes before it":          {"b", "ab", " b"},
		"one comes, and a MAC changes": {"a", "xb", "a"},
		"two change places":            {"ab", "ba", "ab"},
		"the VM is new":                {"", "ab", ""},
	} {
		got := nics(c.before)
		if got.followMACs(nics(c.after)); !maps.Equal(got, nics(c.want)) {
			t.Errorf("%s: got %v, want %v", name, got, nics(c.want))
		}
	}
}
