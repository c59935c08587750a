package snapshot

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/talosgen/talosgen/internal/spec"
	"github.com/talosgen/talosgen/internal/talos"
)

var (
	noon      = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	addresses = cmpopts.EquateComparable(netip.Addr{}, netip.AddrPort{})
)

// samples are for the types that not every value fits.
var samples = []any{
	noon, netip.MustParseAddr("192.0.2.1"), netip.MustParseAddrPort("[2001:db8::1]:50000"),
	talos.Version{Major: 1, Minor: 12, Patch: 4, Pre: "rc.1"}, talos.Worker, spec.MAC("02:00:00:00:00:01"), spec.Always, spec.Longhorn,
}

// fill gives a value to every field, so that one which is added later is tested too.
func fill(t *testing.T, v reflect.Value) {
	for _, sample := range samples {
		if reflect.TypeOf(sample) == v.Type() {
			v.Set(reflect.ValueOf(sample))
			return
		}
	}
	filled := func(typ reflect.Type) reflect.Value {
		value := reflect.New(typ).Elem()
		fill(t, value)
		return value
	}
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(t, field)
		}
	case reflect.Pointer:
		v.Set(filled(v.Type().Elem()).Addr())
	case reflect.Slice:
		v.Set(reflect.Append(v, filled(v.Type().Elem())))
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(filled(v.Type().Key()), filled(v.Type().Elem()))
	case reflect.String:
		v.SetString("text")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(7)
	case reflect.Uint64:
		v.SetUint(1<<63 + 1) // too long for a float, as the IDs of etcd's members are
	default:
		t.Fatalf("%s is not plain data", v.Type())
	}
}

func fullSnapshot(t *testing.T) *Snapshot {
	var s Snapshot
	fill(t, reflect.ValueOf(&s).Elem())
	return &s
}

func TestASnapshotSurvivesJSON(t *testing.T) {
	noTaints := New(Spec{})
	noTaints.Kubernetes.Value = map[NodeName]KubeNode{"given none": {SetTaints: &[]Taint{}}, "never given any": {}}
	// MACs and the names of hosts refuse to be read from an empty text.
	zeros := New(Spec{Nodes: []SpecNode{{}}, Templates: []Template{{}}})
	zeros.State.Value = State{Nodes: map[NodeName]Record{"w1": {VM: &VMRecord{}}}, HostFiles: []HostFile{{}}}
	zeros.Guests.Value, zeros.Plan.Value.Request.Imports = map[int]Guest{7: {}}, []Import{{}}
	zeros.VMs[7], zeros.Talos["w1"] = Seen[VM]{Value: VM{Exists: true}}, Seen[Talos]{Value: Talos{Config: &Config{}}}
	for name, s := range map[string]*Snapshot{
		"with every field set": fullSnapshot(t), "with none set": zeros, "with nothing seen": New(Spec{}), "with no taints": noTaints,
	} {
		t.Run(name, func(t *testing.T) {
			text, err := json.Marshal(s)
			if err != nil {
				t.Fatal(err)
			}
			var read Snapshot
			if err := json.Unmarshal(text, &read); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(s, &read, addresses); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOnlyAnAnswerIsKnown(t *testing.T) {
	s := &Snapshot{LookedAt: noon}
	for name, c := range map[string]struct {
		seen Seen[bool]
		want bool
	}{
		"not asked":      {Seen[bool]{}, false},
		"asked in vain":  {NoAnswer[bool](s, Failed), false},
		"hidden":         {NoAnswer[bool](s, Hidden), false},
		"answered false": {Answer(s, false), true},
	} {
		if got := c.seen.Known(); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
