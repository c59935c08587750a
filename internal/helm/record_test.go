package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"testing"
)

func TestARecordKeepsWhatIsNotEdited(t *testing.T) {
	var packed bytes.Buffer
	text := gzip.NewWriter(&packed)
	must(text.Write([]byte(`{"info": {"status": "pending-install", "notes": "n"}, "chart": {"metadata": {"version": "1.2.3"}}, "config": {"a":1}, "manifest": "m", "hooks": [7]}`)))
	must(0, text.Close())
	r := must(DecodeRecord(base64.StdEncoding.AppendEncode(nil, packed.Bytes())))
	r.Status, r.Manifest = "failed", ""
	r = must(DecodeRecord(must(r.Encode())))
	if r.Status != "failed" || r.Manifest != "" || r.ChartVersion != "1.2.3" || string(r.Values) != `{"a":1}` || string(r.fields["hooks"]) != "[7]" || string(r.info["notes"]) != `"n"` {
		t.Errorf("got %+v", r)
	}
	if _, err := DecodeRecord([]byte("something else")); err == nil {
		t.Error("anything is taken for a record")
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
