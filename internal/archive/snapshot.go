package archive

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/talosgen/talosgen/internal/talos"
)

// snapshotName is the one that talos-backup gives. A download may have put something else in the place of the colons.
var snapshotName = regexp.MustCompile(`(\d{4}-\d\d-\d\dT\d\d)(?:%3A|\D?)(\d\d)(?:%3A|\D?)(\d\d)Z\.snap`)

// OfSnapshot gives an archive of a file that is only a snapshot of etcd. Its time is known only from its name.
func OfSnapshot(name string, data []byte) (*Archive, error) {
	if bytes.HasPrefix(data, []byte{0x28, 0xb5, 0x2f, 0xfd}) {
		r, _ := zstd.NewReader(bytes.NewReader(data)) // it has no options to refuse
		defer r.Close()
		var err error
		if data, err = io.ReadAll(r); err != nil {
			return nil, damaged(err)
		}
	}
	if !talos.IsSnapshot(data) {
		return nil, ErrNotArchive
	}
	a := &Archive{Etcd: data}
	if m := snapshotName.FindStringSubmatch(name); m != nil {
		a.Made, _ = time.Parse(time.RFC3339, strings.Join(m[1:], ":")+"Z") // without a time it is still a snapshot
	}
	return a, nil
}
