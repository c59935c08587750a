package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	kubeyaml "github.com/ghodss/yaml"
	"go.yaml.in/yaml/v3"
)

// Manifest is one of Talos's own, or of a machine config.
type Manifest struct{ Name, Contents string }

// Objects decodes the manifest.
func (m Manifest) Objects() ([]map[string]any, error) {
	items, err := parseManifest(m.Contents)
	objects := make([]object, len(items))
	for i, it := range items {
		objects[i] = it.body
	}
	return objects, err
}

// batch is the objects of one control plane's manifests, in the order of their creation.
type batch struct {
	node  string
	items []item
	// keepsInventory is set from Talos 1.13.
	keepsInventory bool
}

type item struct {
	APIVersion, Kind string
	Metadata         struct{ Name, Namespace string }
	Items            []json.RawMessage
	body             object
}

// Apply has the missing objects of a control plane's manifests created, in the place of any that
// it gave before. It tries until all exist, and changes none that does.
func (s *Server) Apply(node string, manifests []Manifest, keepsInventory bool) {
	b := &batch{node: node, keepsInventory: keepsInventory}
	for _, m := range slices.SortedFunc(slices.Values(manifests), func(a, b Manifest) int { return cmp.Compare(a.Name, b.Name) }) {
		items, err := parseManifest(m.Contents)
		if err != nil {
			log.Printf("lab: manifest %s: %v", m.Name, err)
			continue
		}
		b.items = append(b.items, items...)
	}
	first := map[string]int{"Namespace": -2, "CustomResourceDefinition": -1}
	slices.SortStableFunc(b.items, func(x, y item) int { return first[x.Kind] - first[y.Kind] })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batches = append(slices.DeleteFunc(s.batches, func(old *batch) bool { return old.node == node }), b)
}

func parseManifest(text string) ([]item, error) {
	// Talos reads a document that begins with a brace as JSON.
	for document := range strings.SplitSeq("\n"+text, "\n---") {
		if document = strings.TrimSpace(document); strings.HasPrefix(document, "{") && !json.Valid([]byte(document)) {
			return nil, errors.New("error loading JSON manifest into unstructured")
		}
	}
	var all []item
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		data, err := yaml.Marshal(&document)
		if err != nil {
			return nil, err
		}
		// Kubernetes reads scalars by YAML 1.1, which the decoder does not.
		if data, err = kubeyaml.YAMLToJSON(data); err != nil {
			return nil, err
		}
		items, err := parseObject(data)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
}

// parseObject unwraps a list, and finds nothing in an empty document.
func parseObject(data []byte) ([]item, error) {
	var it item
	if err := errors.Join(json.Unmarshal(data, &it), json.Unmarshal(data, &it.body)); err != nil || len(it.body) == 0 {
		return nil, err
	}
	if it.APIVersion == "" || it.Kind == "" {
		return nil, errors.New("an object lacks its apiVersion or kind")
	}
	if it.Items == nil {
		return []item{it}, nil
	}
	var all []item
	for _, member := range it.Items {
		items, err := parseObject(member)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, nil
}

func (s *Server) runManifests(ctx context.Context) {
	complaints := map[string]int{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(tick):
		}
		s.mu.Lock()
		ready, batches := s.ready, slices.Clone(s.batches)
		s.mu.Unlock()
		if !ready {
			continue
		}
		for _, b := range batches {
			if err := s.applyBatch(ctx, b); err != nil {
				// A kind is missing for a moment after its CRD is made, so only what lasts is news.
				const patience = 8
				if complaints[err.Error()]++; complaints[err.Error()] == patience {
					log.Printf("lab: manifests: %v", err)
				}
				continue
			}
			s.mu.Lock()
			s.batches = slices.DeleteFunc(s.batches, func(other *batch) bool { return other == b })
			s.mu.Unlock()
		}
	}
}

var errNoKind = errors.New("the API has no such kind")

// createAll passes over unknown kinds and invalid objects. As in Talos, any other failure, such as
// a missing namespace, holds up all that follows.
func (s *Server) createAll(ctx context.Context, items []item, keys inventory) error {
	var failures error
	known := map[string][]apiResource{}
	for _, it := range items {
		err := s.create(ctx, it, known, keys)
		if err == nil {
			continue
		}
		failures = errors.Join(failures, fmt.Errorf("%s %s: %w", it.Kind, it.Metadata.Name, err))
		r, refused := errors.AsType[*refusal](err)
		invalid := refused && slices.Contains([]int{http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusUnprocessableEntity}, r.status)
		if !invalid && !errors.Is(err, errNoKind) {
			break
		}
	}
	return failures
}

type apiResource struct {
	Name, Kind string
	Namespaced bool
}

// create keeps what it discovers in known, by the path of each API group.
func (s *Server) create(ctx context.Context, it item, known map[string][]apiResource, keys inventory) error {
	path := "/apis/" + it.APIVersion
	if !strings.Contains(it.APIVersion, "/") {
		path = "/api/" + it.APIVersion
	}
	resources, ok := known[path]
	if !ok {
		var group struct{ Resources []apiResource }
		if err := s.call(ctx, http.MethodGet, path, nil, &group); err != nil && !errors.Is(err, errNotFound) {
			return err
		}
		resources, known[path] = group.Resources, group.Resources
	}
	i := slices.IndexFunc(resources, func(r apiResource) bool { return r.Kind == it.Kind && !strings.Contains(r.Name, "/") })
	if i < 0 {
		return errNoKind
	}
	if resources[i].Namespaced {
		path += "/namespaces/" + url.PathEscape(cmp.Or(it.Metadata.Namespace, "default"))
	}
	path += "/" + resources[i].Name
	if it.Metadata.Name == "" {
		return &refusal{http.StatusBadRequest, "it has no name"}
	}
	key, own := keyOf(it, resources[i].Namespaced), path+"/"+url.PathEscape(it.Metadata.Name)
	if _, isListed := keys[key]; isListed {
		return nil
	}
	err := s.call(ctx, http.MethodGet, own, nil, nil)
	switch {
	case !errors.Is(err, errNotFound):
	case keys == nil:
		err = s.call(ctx, http.MethodPost, path+"?fieldManager=talos", it.body, nil)
	default:
		err = s.call(ctx, serverSideApply, own+"?fieldManager=talos", inInventory(it.body), nil)
	}
	if err == nil && keys != nil {
		keys[key] = ""
	}
	return err
}
