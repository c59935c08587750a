package proxmox

import (
	"errors"
	"fmt"
	"slices"
)

// MoveGuest migrates a guest, as an administrator would.
func (s *Server) MoveGuest(id int, target string) (err error) {
	return errors.Join(s.withGuest(id, func(g *guest) { err = g.moveTo(s.hosts[target], true) }), err)
}

// MoveConfig moves only a guest's file to another host's folder, as an administrator does for a dead host.
func (s *Server) MoveConfig(id int, target string) error {
	return s.withGuest(id, func(g *guest) { g.host = s.hosts[target] })
}

// Replicate gives a guest a replication job. No data is copied.
func (s *Server) Replicate(id int, target string) error {
	return s.withGuest(id, func(g *guest) { g.replica = target })
}

func (s *Server) listReplication(*request) (any, error) {
	jobs := []object{}
	for _, g := range s.sortedGuests() {
		if g.replica != "" && s.may(fmt.Sprint("/vms/", g.id), "VM.Audit") {
			jobs = append(jobs, object{"id": fmt.Sprint(g.id, "-0"), "type": "local", "guest": g.id, "target": g.replica})
		}
	}
	return jobs, nil
}

func (s *Server) migrate(r *request, g *guest) (any, error) {
	target := s.hosts[r.FormValue("target")]
	switch {
	case target == nil:
		return nil, badParameter("target", "no such cluster node '%s'", r.FormValue("target"))
	case target == g.host:
		return nil, badParameter("target", "target is local node.")
	case g.running && r.FormValue("online") != "1":
		return nil, errors.New("can't migrate running VM without --online")
	case g.running && g.replica != "" && g.replica != target.name && !g.isManagedByHA():
		return nil, fmt.Errorf("Cannot live-migrate replicated VM to node '%s' - not a replication target. Use 'force' to override.", target.name) //nolint:revive,staticcheck // It is Proxmox's wording.
	}
	if err := g.checkStorageOn(target); err != nil {
		return nil, err
	}
	if g.isManagedByHA() {
		return s.askHA(r, "hamigrate", g, func() { g.ha.target = target }), nil
	}
	withLocalDisks := r.FormValue("with-local-disks") == "1"
	return s.locking(r, "qmigrate", g, "migrate", func() error { return g.moveTo(target, withLocalDisks) }), nil
}

func (g *guest) checkStorageOn(target *host) error {
	for _, id := range g.volumeIDs() {
		if !g.host.cluster.datastores[datastoreOf(id)].isOn(target) {
			return unavailable(datastoreOf(id), target)
		}
	}
	return nil
}

func (g *guest) moveTo(target *host, withLocalDisks bool) error {
	s, old := g.host.cluster, g.host.hardware
	switch {
	case !target.online || !g.host.online:
		return fmt.Errorf("target node '%s' is not online", target.name)
	case g.running && g.config["cpu"] != "" && parseProperties(g.config["cpu"], "cputype")["cputype"] == "host" && old.CPUModel != target.hardware.CPUModel,
		g.running && s.memoryInUse(target)+g.memory() > target.hardware.MemoryGiB*gib:
		return errors.New("online migrate failure - remote command failed with exit code 255")
	}
	if err := g.checkMovable(target, withLocalDisks); err != nil {
		return err
	}
	for id, v := range g.host.local {
		if v.owner == g.id {
			target.shelf(id)[id] = v
			delete(g.host.shelf(id), id)
		}
	}
	if g.replica == target.name { // the job turns round
		g.replica = g.host.name
	}
	g.host = target
	return nil
}

// migratePreconditions looks at no bridge, memory, CPU or snapshot, nor at whether a host is up.
func (s *Server) migratePreconditions(_ *request, g *guest) (any, error) {
	if lock := g.config["lock"]; lock != "" {
		return nil, fmt.Errorf("VM is locked (%s)", lock)
	}
	allowed, refused, disks, devices := []string{}, object{}, []object{}, []string{}
	for _, h := range s.sortedHosts() {
		switch apart := s.keptApart(g, h); {
		case h == g.host:
		case g.checkStorageOn(h) != nil:
			refused[h.name] = object{"unavailable_storages": []string{datastoreOf(g.volumeIDs()[0])}}
		case len(apart) > 0:
			refused[h.name] = object{"blocking-ha-resources": []object{{"sid": apart[0], "cause": "resource-affinity"}}}
		default:
			allowed = append(allowed, h.name)
		}
	}
	for _, key := range sortedKeys(g.config) {
		p := parseProperties(g.config[key], "file")
		if v := g.volume(key); v != nil && !s.isShared(p["file"]) {
			disks = append(disks, object{"volid": p["file"], "drivename": key, "size": v.size, "cdrom": flag(p["media"] == "cdrom")})
		} else if kindOf(key) == "hostpci" && g.running || kindOf(key) == "usb" {
			devices = append(devices, key)
		}
	}
	return object{"running": flag(g.running), "allowed_nodes": allowed, "not_allowed_nodes": refused, "local_disks": disks, "local_resources": devices}, nil
}

// checkMovable finds what ties a VM to its host.
func (g *guest) checkMovable(target *host, withLocalDisks bool) error {
	for _, key := range sortedKeys(g.config) {
		volid := parseProperties(g.config[key], "file")["file"]
		switch v := g.volume(key); {
		case isPassedThrough(key) && g.running:
			return fmt.Errorf("can't migrate running VM which uses mapped devices: %s", key)
		case kindOf(key) == "net" && g.running:
			if err := target.checkBridge(key, parseProperties(g.config[key], "model")); err != nil {
				return err
			}
		case v == nil || g.host.cluster.isShared(volid):
		case v.content == "iso":
			return fmt.Errorf("can't migrate local disk '%s': local cdrom image", volid)
		case v.owner != g.id:
			return fmt.Errorf("can't migrate local disk '%s': owned by other VM (owner = VM %d)", volid, v.owner)
		case len(g.snapshots) > 0 && g.running:
			return errors.New("online storage migration not possible if non-replicated snapshot exists")
		case len(g.snapshots) > 0 && v.format != "qcow2" && !slices.Contains([]string{"zfspool", "btrfs"}, g.host.cluster.datastores[datastoreOf(volid)].kind):
			return errors.New("non-migratable snapshot exists")
		case g.running && !withLocalDisks:
			return errors.New("can't live migrate attached local disks without with-local-disks option")
		}
	}
	return nil
}
