package rollout

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/talosgen/talosgen/internal/decide"
	"github.com/talosgen/talosgen/internal/snapshot"
	"github.com/talosgen/talosgen/internal/spec"
)

// Inspection is all that a plan is judged by.
type Inspection struct {
	Choices  decide.Options     `json:"options"`
	Snapshot *snapshot.Snapshot `json:"snapshot"`
}

// inspectionFile is read only by the release that wrote it, so its layout may change freely.
type inspectionFile struct {
	Release string `json:"talosgen"`
	// Checksum is of the values, not of their text, so it holds for a file that an editor has saved again.
	Checksum string `json:"checksum"`
	Inspection
}

func (i Inspection) checksum() string {
	text, _ := json.Marshal(i) // it was JSON
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// Marshal gives the text of the file.
func (i Inspection) Marshal(release string) ([]byte, error) {
	text, err := json.Marshal(i)
	if err != nil {
		return nil, err
	}
	// The checksum is of what a reader will get, which has nil for some empty values.
	file := inspectionFile{Release: release}
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, err
	}
	file.Checksum = file.checksum()
	text, err = json.MarshalIndent(file, "", "  ")
	return append(text, '\n'), err
}

// IsInspection also holds for one of another release.
func IsInspection(data []byte) bool {
	var file struct{ Talosgen, Checksum *string }
	return json.Unmarshal(spec.PlainText(data), &file) == nil && file.Talosgen != nil && file.Checksum != nil
}

// ReadInspection refuses a file that is not as it was written, since the rules rely on a snapshot that fits together.
func ReadInspection(data []byte, release string) (*Inspection, error) {
	var file inspectionFile
	err := json.Unmarshal(spec.PlainText(data), &file)
	_, isNoJSON := errors.AsType[*json.SyntaxError](err)
	switch {
	case err == nil && file.Snapshot != nil && file.Checksum == file.checksum():
		return &file.Inspection, nil
	case file.Release != "" && file.Release != release:
		return nil, fmt.Errorf("it was written by talosgen %q, and this is %s: replay it with that release", file.Release, release)
	case file.Checksum == "" && !isNoJSON:
		return nil, errors.New(`it is not a file of "talosgen inspect": write one with that command`)
	}
	return nil, errors.New(`it is damaged or cut short, or is not a file of "talosgen inspect": write it again with that command`)
}
