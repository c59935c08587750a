package charts

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestRecordsAreReducedToTheLatest(t *testing.T) {
	// Each word is a revision's status. talosgen has written the second, and Helm has copied its labels on.
	for statuses, want := range map[string]string{
		"superseded deployed":                     `deployed 2 of 2, "h"`,
		"superseded superseded deployed":          `deployed 3 of 3, ""`,
		"failed pending-install":                  `pending-install 0 of 2, "h"`,
		"deployed pending-upgrade":                `pending-upgrade 1 of 2, "h"`,
		"superseded pending-upgrade":              `pending-upgrade 1 of 2, "h"`,
		"deployed superseded failed":              `failed 1 of 3, ""`,
		strings.Repeat("failed ", 9) + "deployed": `deployed 10 of 10, ""`,
	} {
		var records []metav1.PartialObjectMetadata
		for i, status := range strings.Fields(statuses) {
			labels := map[string]string{"name": "a", "status": status, "version": strconv.Itoa(i + 1), hashLabel: "h", revisionLabel: "2"}
			records = append([]metav1.PartialObjectMetadata{{ObjectMeta: metav1.ObjectMeta{Labels: labels}}}, records...)
		}
		r := reduce(records)[0]
		if got := fmt.Sprintf("%s %d of %d, %q", r.Status, r.Deployed, r.Revision, r.Hash); got != want {
			t.Errorf("%s: got %s, want %s", statuses, got, want)
		}
	}
}
