package spec

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/siderolabs/talos/pkg/machinery/constants"
	"github.com/siderolabs/talos/pkg/machinery/labels"
)

// LabelKey is the key of a Kubernetes label or taint.
type LabelKey string

// UnmarshalText reads a key.
func (k *LabelKey) UnmarshalText(text []byte) error {
	if *k = LabelKey(text); labels.ValidateQualifiedName(string(text)) != nil {
		return fmt.Errorf("%q is not a Kubernetes key: use at most 63 letters, digits and inner - _ . after an optional lower-case domain and slash", text)
	}
	return nil
}

// LabelValue is the value of a Kubernetes label or taint.
type LabelValue string

// UnmarshalText reads a value, which may be empty.
func (v *LabelValue) UnmarshalText(text []byte) error {
	if *v = LabelValue(text); labels.ValidateLabelValue(string(text)) != nil {
		return fmt.Errorf("%q is not a value that Kubernetes allows: use at most 63 letters, digits and inner - _ . characters", text)
	}
	return nil
}

// AnnotationKey is the key of a node's annotation.
type AnnotationKey string

// UnmarshalText reads a key, other than those in which Talos and talosgen keep their notes on a node.
func (k *AnnotationKey) UnmarshalText(text []byte) error {
	if err := (*LabelKey)(k).UnmarshalText(text); err != nil {
		return err
	}
	key := string(text)
	if strings.HasPrefix(key, "talosgen/") {
		return fmt.Errorf("talosgen keeps its notes on a node under talosgen/, so %q is not free: choose another prefix", key)
	}
	if key == constants.AnnotationCordonedKey || labels.ValidateAnnotations(map[string]string{key: ""}) != nil {
		return fmt.Errorf("Talos sets %q itself: remove it", key) //nolint:staticcheck // Talos is a name.
	}
	return nil
}

// Taint is a Kubernetes taint.
type Taint struct {
	Key    LabelKey
	Value  LabelValue
	Effect string
}

// UnmarshalText reads a taint as kubectl does: key=value:Effect, or key:Effect.
func (t *Taint) UnmarshalText(text []byte) (err error) {
	pair, effect, ok := strings.Cut(string(text), ":")
	if !ok {
		return fmt.Errorf("%q has no effect: write %q", text, pair+":NoSchedule")
	}
	key, value, _ := strings.Cut(pair, "=")
	if err := t.Key.UnmarshalText([]byte(strings.TrimSpace(key))); err != nil {
		return err
	}
	if err := t.Value.UnmarshalText([]byte(strings.TrimSpace(value))); err != nil {
		return err
	}
	t.Effect, err = parseChoice(strings.TrimSpace(effect), []string{"NoSchedule", "PreferNoSchedule", "NoExecute"})
	return err
}

func (t Taint) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s=%s", t.Key, t.Value), "=") + ":" + t.Effect
}

// DataKey is a key of a Secret.
type DataKey string

var (
	dataKeySyntax = regexp.MustCompile(`^[\w.-]+$`) // a counted repeat is slow to compile
	envNameSyntax = regexp.MustCompile(`^[A-Za-z_]\w{0,63}$`)
	chartVersion  = regexp.MustCompile(`^\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
)

// UnmarshalText reads a key.
func (k *DataKey) UnmarshalText(text []byte) error {
	if *k = DataKey(text); !dataKeySyntax.Match(text) || len(text) > 253 {
		return fmt.Errorf("%q cannot be a key of a Secret: use letters, digits and - _ . characters", text)
	}
	return nil
}

// EnvName is the name of an environment variable.
type EnvName string

// UnmarshalText does not quote what it refuses, which may be the secret itself.
func (e *EnvName) UnmarshalText(text []byte) error {
	if *e = EnvName(strings.TrimPrefix(string(text), "$")); !envNameSyntax.MatchString(string(*e)) {
		return errors.New(`this must be the name of an environment variable, such as "GIT_TOKEN", and not its value`)
	}
	return nil
}

// FilePath is a file's path from the spec's folder.
type FilePath string

// UnmarshalText reads a relative path.
func (p *FilePath) UnmarshalText(text []byte) error {
	clean, err := relativePath(string(text))
	*p = FilePath(clean)
	return err
}

// ChartVersion is one exact version of a Helm chart.
type ChartVersion string

// UnmarshalText reads a version, with or without a leading v.
func (v *ChartVersion) UnmarshalText(text []byte) error {
	if *v = ChartVersion(strings.TrimLeft(string(text), "vV")); !chartVersion.MatchString(string(*v)) {
		return fmt.Errorf(`%q is not one version of a chart: write all three numbers, as in "1.19.6"`, text)
	}
	return nil
}

// ASN is the number of an autonomous system.
type ASN uint32

// UnmarshalText reads a number.
func (a *ASN) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 10, 32)
	if *a = ASN(n); err != nil || n == 0 {
		return fmt.Errorf("%q is not an AS number: write one from 1 to 4294967295", text)
	}
	return nil
}
