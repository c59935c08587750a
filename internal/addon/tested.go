package addon

import (
	"fmt"

	"github.com/talosgen/talosgen/internal/talos"
)

// ciliumTested has the first and the last Kubernetes 1.x that each line of Cilium 1.x is tested with, from its manual.
var ciliumTested = map[int][2]int{17: {29, 32}, 18: {30, 33}, 19: {32, 35}, 20: {33, 36}}

// UntestedWith warns of each add-on whose makers do not test its version with a Kubernetes. talosgen knows that only of Cilium.
func UntestedWith(set *Set, kubernetes talos.Minor) []string {
	var cilium talos.Minor
	_ = cilium.UnmarshalText([]byte(set.Settings["addon cilium"]["version"])) // there may be none
	tested, isKnown := ciliumTested[cilium.Minor]
	if !isKnown || kubernetes.Minor <= tested[1] {
		return nil
	}
	note := fmt.Sprintf("Cilium %s is tested with Kubernetes 1.%d to 1.%d only.", cilium, tested[0], tested[1])
	for minor := cilium.Minor + 1; ciliumTested[minor][1] > 0; minor++ {
		if kubernetes.Minor <= ciliumTested[minor][1] {
			return []string{fmt.Sprintf("%s First raise its version to 1.%d, one minor version at a time.", note, minor)}
		}
	}
	return []string{note + " Look for a newer release of it first."}
}
