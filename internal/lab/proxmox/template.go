package proxmox

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

func (g *guest) isTemplate() bool { return g.config["template"] == "1" }

func (s *Server) makeTemplate(r *request, g *guest) (any, error) {
	switch {
	case g.running:
		return nil, errors.New("you can't convert a running VM to a template")
	case g.isTemplate():
		return nil, errors.New("you can't convert a template to a template")
	}
	g.config["template"] = "1"
	g.freezeDisks()
	return s.task(r, "qmtemplate", g.id, nil), nil
}

// freezeDisks gives a template's disks the names of base volumes.
func (g *guest) freezeDisks() {
	for _, key := range sortedKeys(g.config) {
		volid := parseProperties(g.config[key], "file")["file"]
		if v := g.volume(key); v != nil && v.owner == g.id && !isCloudInit(volid) {
			base, shelf := strings.Replace(volid, fmt.Sprintf("vm-%d-", g.id), fmt.Sprintf("base-%d-", g.id), 1), g.host.shelf(volid)
			delete(shelf, volid)
			shelf[base] = v
			g.amendDrive(key, "file", base)
		}
	}
}

// clone always makes a full copy.
func (s *Server) clone(r *request, source *guest) (any, error) {
	id, err := s.claimID(r, "newid")
	if err != nil {
		return nil, err
	}
	target := s.hosts[cmp.Or(r.FormValue("target"), r.host.name)]
	if target == nil {
		return nil, badParameter("target", "no such cluster node '%s'", r.FormValue("target"))
	}
	if r.Form.Has("storage") && cmp.Or(r.FormValue("full"), "0") == "0" && source.isTemplate() {
		return nil, errors.New("parameter 'storage' not allowed for linked clones")
	}
	if source.running && source.config["tpmstate0"] != "" {
		return nil, errors.New("cannot clone TPM state while VM is running")
	}
	g, drives := newGuest(id, target), map[string]string{}
	for key, value := range source.config {
		switch p := parseProperties(value, "file"); {
		case key == "template", kindOf(key) == "unused":
		case key == "smbios1":
			g.config[key] = withNewUUID(value)
		case kindOf(key) == "net":
			if err := s.checkValue(g, key, value); err != nil {
				return nil, err
			}
			delete(p, "virtio")
			p["model"] = "virtio"
			g.config[key] = normalizeNIC(p.format("model"))
		case !isDrive(key) || p["media"] == "cdrom" && !isCloudInit(p["file"]):
			g.config[key] = value
		default:
			if drives[key], err = s.copyDrive(r, g, p); err != nil {
				return nil, err
			}
		}
	}
	g.config["name"] = cmp.Or(r.FormValue("name"), "Copy-of-VM-"+strings.TrimPrefix(source.name(), "VM "))
	if err := s.checkValue(g, "name", g.config["name"]); err != nil {
		return nil, err
	}
	for _, key := range sortedKeys(drives) {
		g.config[key] = s.attach(g, key, drives[key])
	}
	if r.Form.Has("description") {
		g.config["description"] = r.FormValue("description")
	}
	pool := r.FormValue("pool")
	return s.locking(r, "qmclone", s.reserve(id, target), "clone", func() error {
		s.register(g, pool)
		return nil
	}), nil
}

// withNewUUID keeps the other fields of an smbios1 value.
func withNewUUID(smbios string) string {
	p := parseProperties(smbios, "uuid")
	p["uuid"] = "uuid=" + uuid()
	return p.format("uuid")
}

// copyDrive returns the checked drive that asks for a copy of one of the source's.
func (s *Server) copyDrive(r *request, g *guest, p properties) (string, error) {
	from := p["file"]
	store := cmp.Or(r.FormValue("storage"), datastoreOf(from))
	if g.host != r.host && (!s.isShared(from) || !s.isShared(store)) {
		return "", fmt.Errorf("can't clone VM to node '%s' (VM uses local storage)", g.host.name)
	}
	if isCloudInit(from) {
		p["file"] = store + ":cloudinit"
	} else {
		p["file"], p["import-from"] = store+":0", from
	}
	// A copy keeps its format where the datastore allows that.
	if v, d := r.host.volume(from), s.datastores[store]; v != nil && d != nil && d.holdsFiles() {
		p["format"] = cmp.Or(r.FormValue("format"), v.format)
	}
	return p.format("file"), s.checkDrive(g, p)
}
