package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
)

// Helm keeps each revision of a release in a Secret, which has these labels and this key.
const (
	RecordSelector = "owner=helm"
	NameLabel      = "name"
	StatusLabel    = "status"
	RevisionLabel  = "version"
	RecordKey      = "release"
)

// Helm marks the objects of a release with the first two, and does not delete one that has the third.
const (
	NameAnnotation      = "meta.helm.sh/release-name"
	NamespaceAnnotation = "meta.helm.sh/release-namespace"
	PolicyAnnotation    = "helm.sh/resource-policy"
	KeepPolicy          = "keep"
)

// Helm gives each object of a release this label, and writes as this manager.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	ManagedByHelm  = "Helm"
	FieldManager   = "helm"
)

// RecordName is that of a revision's Secret.
func RecordName(release string, revision int) string {
	return fmt.Sprintf("sh.helm.release.v1.%s.v%d", release, revision)
}

// Record is one revision of a release.
type Record struct {
	Status, Manifest string
	// ChartVersion and Values are only read.
	ChartVersion string
	Values       json.RawMessage

	fields, info map[string]json.RawMessage
}

// DecodeRecord reads what a Secret has under RecordKey. Its errors quote nothing.
func DecodeRecord(data []byte) (*Record, error) {
	damaged := errors.New("it is not a record of a Helm release")
	text, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	r := new(Record)
	if err != nil || json.NewDecoder(text).Decode(&r.fields) != nil || json.Unmarshal(r.fields["info"], &r.info) != nil || r.info == nil {
		return nil, damaged
	}
	var chart struct{ Metadata struct{ Version string } }
	// Helm leaves out what is empty.
	_, _, _ = json.Unmarshal(r.fields["chart"], &chart), json.Unmarshal(r.fields["manifest"], &r.Manifest), json.Unmarshal(r.info["status"], &r.Status)
	r.ChartVersion, r.Values = chart.Metadata.Version, r.fields["config"]
	return r, nil
}

// Encode gives the record with its new status and manifest, and all else as it was.
func (r *Record) Encode() ([]byte, error) {
	var errs [3]error
	r.info["status"], errs[0] = json.Marshal(r.Status)
	r.fields["info"], errs[1] = json.Marshal(r.info)
	r.fields["manifest"], errs[2] = json.Marshal(r.Manifest)
	var packed bytes.Buffer
	text := gzip.NewWriter(&packed)
	err := errors.Join(errors.Join(errs[:]...), json.NewEncoder(text).Encode(r.fields), text.Close())
	return base64.StdEncoding.AppendEncode(nil, packed.Bytes()), err
}
