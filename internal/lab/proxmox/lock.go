package proxmox

import "fmt"

// SetLock gives a VM a lock such as "backup", "migrate" or "snapshot", as a job of the administrator's would. "" lifts it.
func (s *Server) SetLock(id int, lock string) error {
	return s.withGuest(id, func(g *guest) {
		if g.set("lock", lock); g.exited && lock == "" {
			g.powerOff()
		}
	})
}

// exit follows a guest's own shutdown. A backup keeps QEMU running until it ends.
func (g *guest) exit() {
	if g.exited = g.running && g.config["lock"] == "backup"; g.exited {
		g.machine.Stop()
	} else {
		g.powerOff()
	}
}

// SetSnapshots replaces the names of a VM's snapshots.
func (s *Server) SetSnapshots(id int, names ...string) error {
	return s.withGuest(id, func(g *guest) { g.snapshots = names })
}

func listSnapshots(_ *request, g *guest) (any, error) {
	var list []object
	for _, name := range g.snapshots {
		list = append(list, object{"name": name, "description": ""})
	}
	return append(list, object{"name": "current", "description": "You are here!"}), nil
}

// LeaveVolume makes a disk that is named for a VM and is in no config, as a host that was lost leaves one.
func (s *Server) LeaveVolume(host, datastore string, id int) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	volid := fmt.Sprintf("%s:vm-%d-disk-9", datastore, id)
	s.hosts[host].shelf(volid)[volid] = &volume{content: "images", format: "raw", size: gib, owner: id, serial: uuid()}
	return volid
}
