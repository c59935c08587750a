package kube

import (
	"strings"
	"testing"
)

func TestAnObjectIsAsApplied(t *testing.T) {
	const wanted = `{apiVersion: v1, kind: Pod, metadata: {name: a, labels: {app: a}}, spec: {priority: 1, containers: [{name: main, image: one, args: [x]}]}}`
	const live = `{apiVersion: v1, kind: Pod, status: {phase: Running},
spec: {priority: 1, dnsPolicy: Default, containers: [{name: injected, image: other}, {name: main, image: one, args: [x], imagePullPolicy: Always}]},
metadata: {name: a, namespace: default, labels: {app: a, theirs: b}, managedFields: [{manager: talos, operation: Apply, apiVersion: v1, fieldsV1: {
  "f:metadata": {"f:labels": {"f:app": {}}},
  "f:spec": {"f:priority": {}, "f:containers": {'k:{"name":"main"}': {".": {}, "f:name": {}, "f:image": {}, "f:args": {}}}}}}]}}`
	for name, c := range map[string]struct {
		inWanted, inLive [2]string
		want             bool
	}{
		"others have added fields":        {want: true},
		"a value changes":                 {inWanted: [2]string{"image: one", "image: two"}},
		"a field is added":                {inWanted: [2]string{"priority: 1", "priority: 1, dnsPolicy: Default"}},
		"a field is dropped":              {inWanted: [2]string{"priority: 1, ", ""}},
		"somebody has added to a list":    {inLive: [2]string{"args: [x]", "args: [x, z]"}},
		"somebody has taken a field over": {inLive: [2]string{`"f:image": {}, `, ""}},
		"Talos has made it with a create": {inLive: [2]string{"Apply", "Update"}},
	} {
		parse := func(text string, edit [2]string) Object {
			objects, err := ParseObjects([]byte(strings.Replace(text, edit[0], edit[1], 1)))
			if err != nil {
				t.Fatal(err)
			}
			return objects[0]
		}
		if a, b := parse(wanted, c.inWanted), parse(live, c.inLive); isAsApplied(&a.Unstructured, &b.Unstructured) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
