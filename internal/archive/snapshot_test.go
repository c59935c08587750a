package archive

import (
	"bytes"
	"errors"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

func TestOfSnapshot(t *testing.T) {
	data := append(make([]byte, 16), "\xed\xda\x0c\xed and the rest"...)
	encoder, _ := zstd.NewWriter(nil)
	packed, six := encoder.EncodeAll(data, nil), time.Date(2026, 3, 1, 6, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		name    string
		content []byte
		want    Header
	}{
		{"home-lab-2026-03-01T06:00:00Z.snap.age", data, Header{Made: six}},
		{"home-lab-2026-03-01T06_00_00Z.snap.zst.age", packed, Header{Made: six}},
		{"home-lab-2026-03-01T06%3A00%3A00Z.snap", data, Header{Made: six}},
		{"etcd.snapshot", data, Header{}},
	} {
		if a, err := OfSnapshot(c.name, c.content); err != nil || a.Header != c.want || !bytes.Equal(a.Etcd, data) {
			t.Errorf("%s gives %+v and %v", c.name, a, err)
		}
	}
	if _, err := OfSnapshot("a", packed[:len(packed)-1]); err == nil || errors.Is(err, ErrNotArchive) {
		t.Errorf("a snapshot that is cut short gives %v", err)
	}
	if _, err := OfSnapshot("a", []byte("some other file, long enough")); !errors.Is(err, ErrNotArchive) {
		t.Errorf("another file gives %v", err)
	}
}
