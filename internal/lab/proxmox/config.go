package proxmox

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// settings returns the config keys of a request: all parameters but the named ones.
func settings(r *request, except ...string) map[string]string {
	values := map[string]string{}
	for key := range r.Form {
		if !slices.Contains(except, key) {
			values[key] = r.FormValue(key)
		}
	}
	return values
}

func (s *Server) update(r *request, g *guest) (any, error) {
	values := settings(r, "delete", "digest", "background_delay")
	for _, key := range splitList(strings.Join(r.Form["delete"], ",")) {
		if r.Form.Has(key) {
			return nil, badParameter("delete", "you can't use '-%s' and '-delete %[1]s' at the same time", key)
		}
		if err := g.checkRemovable(key); err != nil {
			return nil, err
		}
		values[key] = ""
	}
	if err := s.configure(g, values); err != nil || r.Method == http.MethodPut {
		return nil, err
	}
	return s.task(r, "qmconfig", g.id, nil), nil
}

// checkRemovable refuses to take a drive or an unused disk from a protected VM.
func (g *guest) checkRemovable(key string) error {
	switch {
	case g.config["protection"] != "1" || g.config[key] == "" && g.pending[key] == "":
		return nil
	case kindOf(key) == "unused":
		return fmt.Errorf("can't remove unused disk '%s' - protection mode enabled", g.config[key])
	case isDrive(key):
		return fmt.Errorf("can't remove drive '%s' - protection mode enabled", key)
	}
	return nil
}

// configure makes all of the changes or none. An empty value deletes its key.
func (s *Server) configure(g *guest, values map[string]string) error {
	keys := sortedKeys(values)
	for _, key := range keys {
		if err := s.checkOption(g, key, values[key]); err != nil {
			return err
		}
	}
	if values["memory"]+values["balloon"] != "" {
		wanted := func(key string) int {
			n, _ := strconv.Atoi(parseProperties(cmp.Or(values[key], g.pending[key], g.config[key]), "current")["current"])
			return n
		}
		if wanted("balloon") > cmp.Or(wanted("memory"), 512) {
			return errors.New("balloon value too large (must be smaller than assigned memory)")
		}
	}
	for _, key := range keys {
		value := values[key]
		switch {
		case value == "":
		case isDrive(key):
			value = s.attach(g, key, value)
		case kindOf(key) == "net":
			value = normalizeNIC(value)
		case key == "tags":
			value = strings.Join(slices.Compact(slices.Sorted(slices.Values(splitList(strings.ToLower(value))))), ";")
		}
		if g.running && value != g.config[key] && !hotPluggable(key, g.config[key], value) {
			g.pending[key] = value
			continue
		}
		delete(g.pending, key)
		g.set(key, value)
	}
	if !g.running {
		g.applyPending()
	}
	return nil
}

func (g *guest) applyPending() {
	for _, key := range sortedKeys(g.pending) {
		g.set(key, g.pending[key])
	}
	clear(g.pending)
}

func (g *guest) set(key, value string) {
	if old := parseProperties(g.config[key], "file")["file"]; old != parseProperties(value, "file")["file"] {
		g.release(key, old)
	}
	if value == "" {
		delete(g.config, key)
	} else {
		g.config[key] = value
	}
}

// release keeps a detached disk as an unused one. Only deleting that entry frees it.
func (g *guest) release(key, volid string) {
	switch v := g.host.volume(volid); {
	case v == nil || v.owner != g.id:
	case kindOf(key) == "unused" || isCloudInit(volid):
		delete(g.host.shelf(volid), volid)
	case isDrive(key):
		n := 0
		for g.config[fmt.Sprint("unused", n)] != "" {
			n++
		}
		g.config[fmt.Sprint("unused", n)] = volid
	}
}

// getConfig shows pending changes as if they were made, unless it is asked for the current values.
func getConfig(r *request, g *guest) (any, error) {
	values := maps.Clone(g.config)
	if r.FormValue("current") != "1" {
		maps.Copy(values, g.pending)
	}
	answer := object{}
	for key, value := range values {
		if value != "" {
			answer[key] = typed(key, value)
		}
	}
	return answer, nil
}

func getPending(_ *request, g *guest) (any, error) {
	all := maps.Clone(g.config)
	maps.Copy(all, g.pending)
	list := []object{}
	for _, key := range sortedKeys(all) {
		entry := object{"key": key}
		if value, ok := g.config[key]; ok {
			entry["value"] = typed(key, value)
		}
		if value, ok := g.pending[key]; value != "" {
			entry["pending"] = typed(key, value)
		} else if ok {
			entry["delete"] = 1
		}
		list = append(list, entry)
	}
	return list, nil
}

// regenerateCloudInit has nothing to do: a machine reads its addresses from the config at start.
func regenerateCloudInit(*request, *guest) (any, error) { return nil, nil }

func typed(key, value string) any {
	if n, err := strconv.ParseFloat(value, 64); err == nil && slices.Contains(numericOptions, key) {
		return n
	}
	return value
}

func sortedKeys(m map[string]string) []string { return slices.Sorted(maps.Keys(m)) }
