package snapshot

import (
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// fullQuery asks for just what fullSnapshot has.
func fullQuery(t *testing.T) (q Query) {
	fill(t, reflect.ValueOf(&q).Elem())
	return q
}

func TestMissing(t *testing.T) {
	all := fullQuery(t)
	if diff := cmp.Diff(all, New(Spec{}).Missing(all, time.Time{}), addresses); diff != "" {
		t.Errorf("nothing has been asked: %s", diff)
	}
	if diff := cmp.Diff(all, fullSnapshot(t).Missing(all, noon.Add(1)), addresses); diff != "" {
		t.Errorf("all was asked too early: %s", diff)
	}
	if missing := New(Spec{}).Missing(Query{}, noon); !missing.IsEmpty() {
		t.Errorf("nothing is wanted: got %+v", missing)
	}

	elsewhere := NodeAt{Name: all.Talos[0].Name, Address: netip.MustParseAddr("192.0.2.2")}
	otherPlan := func(edit func(*PlanRequest)) Query {
		request := *all.Plan
		edit(&request)
		return Query{Plan: &request}
	}
	for name, q := range map[string]Query{
		"another VM":                   {VMs: []VMQuery{{ID: 8}}},
		"a node at another address":    {Talos: []NodeAt{elsewhere}},
		"a plan of the whole module":   otherPlan(func(r *PlanRequest) { r.Targets = nil }),
		"a plan of other targets":      otherPlan(func(r *PlanRequest) { r.Targets = []Address{PartVM.Of("w1")} }),
		"a plan without the imports":   otherPlan(func(r *PlanRequest) { r.Imports = nil }),
		"a plan that replaces nothing": otherPlan(func(r *PlanRequest) { r.Replace = nil }),
		"a plan that destroys nothing": otherPlan(func(r *PlanRequest) { r.Destroy = false }),
		"a plan without dependencies":  otherPlan(func(r *PlanRequest) { r.WithDependencies = false }),
	} {
		if diff := cmp.Diff(q, fullSnapshot(t).Missing(q, noon), addresses); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// Each answer of the full snapshot has an error, and a question that failed is not asked again.
func TestMissingLeavesOutWhatWasAsked(t *testing.T) {
	q := fullQuery(t)
	q.VMs = append(q.VMs, VMQuery{ID: 8})
	if diff := cmp.Diff(Query{VMs: []VMQuery{{ID: 8}}, DryRun: true, BeatsSince: noon}, fullSnapshot(t).Missing(q, noon), addresses); diff != "" {
		t.Error(diff)
	}
	if q.VMs[0].ID != 7 {
		t.Errorf("the query itself has changed: %v", q.VMs)
	}
}

func TestAnyPartMakesAQuery(t *testing.T) {
	for field := range reflect.TypeFor[Query]().Fields() {
		var q Query
		fill(t, reflect.ValueOf(&q).Elem().FieldByIndex(field.Index))
		if want := field.Name == "DryRun" || field.Name == "BeatsSince"; q.IsEmpty() != want {
			t.Errorf("with only %s, IsEmpty is %v", field.Name, !want)
		}
	}
}
