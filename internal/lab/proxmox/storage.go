package proxmox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const gib int64 = 1 << 30

// A datastore is defined for the whole cluster, but unless it is shared each host has its own volumes on it.
type datastore struct {
	kind    string
	content []string
	// hosts are those that have it. Without any, all do.
	hosts []string
}

// storageTypes has the formats of each type's disks, and whether it is one place for all hosts.
var storageTypes = map[string]struct {
	formats            []string
	shared, holdsFiles bool
}{
	"dir":     {formats: []string{"raw", "qcow2", "vmdk"}, holdsFiles: true},
	"nfs":     {formats: []string{"raw", "qcow2", "vmdk"}, holdsFiles: true, shared: true},
	"btrfs":   {formats: []string{"raw"}, holdsFiles: true},
	"lvm":     {formats: []string{"raw"}},
	"lvmthin": {formats: []string{"raw"}},
	"zfspool": {formats: []string{"raw"}},
	"rbd":     {formats: []string{"raw"}, shared: true},
}

func (d *datastore) shared() bool      { return storageTypes[d.kind].shared }
func (d *datastore) holdsFiles() bool  { return storageTypes[d.kind].holdsFiles }
func (d *datastore) isOn(h *host) bool { return len(d.hosts) == 0 || slices.Contains(d.hosts, h.name) }

// AddDatastore defines one for disks, on some hosts or else on all. Its type is as Proxmox names it.
func (s *Server) AddDatastore(name, kind string, hosts ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.datastores[name] = &datastore{kind: kind, content: []string{"images"}, hosts: hosts}
}

func (s *Server) listDefinitions(*request) (any, error) {
	list := []object{}
	for _, name := range slices.Sorted(maps.Keys(s.datastores)) {
		if d := s.datastores[name]; s.may(storagePath(name), seeDatastore...) {
			list = append(list, object{"storage": name, "type": d.kind, "content": strings.Join(d.content, ",")})
		}
	}
	return list, nil
}

func unavailable(name string, h *host) error {
	return fmt.Errorf("storage '%s' is not available on node '%s'", name, h.name)
}

func (s *Server) isShared(volid string) bool {
	d := s.datastores[datastoreOf(volid)]
	return d != nil && d.shared()
}

// shelf is where a host keeps or would keep a volume.
func (h *host) shelf(volid string) map[string]*volume {
	if h.cluster.isShared(volid) {
		return h.cluster.shared
	}
	return h.local
}

func (h *host) volume(volid string) *volume { return h.shelf(volid)[volid] }

// volumes returns all that a host sees.
func (h *host) volumes() map[string]*volume {
	all := maps.Clone(h.local)
	maps.Copy(all, h.cluster.shared)
	return all
}

type volume struct {
	content, format string
	size            int64
	owner           int // the VM ID, for a disk
	// serial follows a disk when it is moved, so that its machine knows it again.
	serial string
	image  []byte
}

// SetContent sets what a datastore may hold. An unknown name adds a directory datastore.
func (s *Server) SetContent(name string, content ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.datastores[name] == nil {
		s.datastores[name] = &datastore{kind: "dir"}
	}
	s.datastores[name].content = slices.Clone(content)
}

// Volumes lists every stored file and disk as host/volid, or as volid if it is shared, sorted.
func (s *Server) Volumes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	list := slices.Collect(maps.Keys(s.shared))
	for _, h := range s.hosts {
		for id := range h.local {
			list = append(list, h.name+"/"+id)
		}
	}
	slices.Sort(list)
	return list
}

func datastoreOf(volid string) string {
	name, _, _ := strings.Cut(volid, ":")
	return name
}

var seeDatastore = []string{"Datastore.Audit", "Datastore.AllocateSpace"}

// datastore finds a datastore on which the user has one of the privileges.
func (s *Server) datastore(name string, anyOf ...string) (*datastore, error) {
	if err := s.require(storagePath(name), anyOf...); err != nil {
		return nil, err
	}
	if s.datastores[name] == nil {
		return nil, fmt.Errorf("storage '%s' does not exist", name)
	}
	return s.datastores[name], nil
}

func (s *Server) describeDatastore(h *host, name string) object {
	const total = 4096 * gib
	var used int64
	for id, v := range h.volumes() {
		if datastoreOf(id) == name {
			used += v.size
		}
	}
	d, shared := s.datastores[name], 0
	if d.shared() {
		shared = 1
	}
	return object{
		"storage": name, "type": d.kind, "content": strings.Join(d.content, ","),
		"shared": shared, "active": 1, "enabled": 1, "total": total, "used": used, "avail": max(total-used, 0),
	}
}

func (s *Server) listDatastores(r *request) (any, error) {
	list, content := []object{}, r.FormValue("content")
	for _, name := range slices.Sorted(maps.Keys(s.datastores)) {
		wanted := cmp.Or(r.FormValue("storage"), name) == name && (content == "" || slices.Contains(s.datastores[name].content, content))
		if wanted && s.datastores[name].isOn(r.host) && s.may(storagePath(name), seeDatastore...) {
			list = append(list, s.describeDatastore(r.host, name))
		}
	}
	return list, nil
}

func (s *Server) datastoreStatus(r *request) (any, error) {
	if _, err := s.datastore(r.PathValue("storage"), seeDatastore...); err != nil {
		return nil, err
	}
	return s.describeDatastore(r.host, r.PathValue("storage")), nil
}

func (s *Server) listVolumes(r *request) (any, error) {
	name := r.PathValue("storage")
	d, err := s.datastore(name, seeDatastore...)
	if err != nil {
		return nil, err
	}
	list := []object{}
	for _, id := range slices.Sorted(maps.Keys(r.host.volumes())) {
		v := r.host.volume(id)
		if datastoreOf(id) != name || !slices.Contains(d.content, v.content) || cmp.Or(r.FormValue("content"), v.content) != v.content {
			continue
		}
		entry := object{"volid": id, "content": v.content, "format": v.format, "size": v.size}
		if v.owner != 0 {
			entry["vmid"] = v.owner
		}
		list = append(list, entry)
	}
	return list, nil
}

// volumeID returns the existing volume that a path names, with or without its datastore.
func (s *Server) volumeID(r *request, anyOf ...string) (string, error) {
	name := r.PathValue("storage")
	if _, err := s.datastore(name, anyOf...); err != nil {
		return "", err
	}
	id := name + ":" + strings.TrimPrefix(r.PathValue("volume"), name+":")
	if r.host.volume(id) == nil {
		return "", missingVolume(id)
	}
	return id, nil
}

func missingVolume(id string) error { return fmt.Errorf("volume '%s' does not exist", id) }

func (s *Server) getVolume(r *request) (any, error) {
	id, err := s.volumeID(r, seeDatastore...)
	if err != nil {
		return nil, err
	}
	v := r.host.volume(id)
	return object{"path": "/" + strings.Replace(id, ":", "/", 1), "format": v.format, "size": v.size, "used": v.size}, nil
}

func (s *Server) deleteVolume(r *request) (any, error) {
	id, err := s.volumeID(r, "Datastore.Allocate")
	if err != nil {
		return nil, err
	}
	delete(r.host.shelf(id), id)
	return s.task(r, "imgdel", datastoreOf(id), nil), nil
}

// checkDiskStore reports why a datastore cannot take a disk in a format.
func (s *Server) checkDiskStore(h *host, name, format string) error {
	d, err := s.datastore(name, "Datastore.AllocateSpace")
	switch {
	case err != nil:
		return err
	case !slices.Contains(d.content, "images"):
		return badParameter("storage", "storage '%s' does not support vm images", name)
	case !d.isOn(h):
		return unavailable(name, h)
	case !slices.Contains(storageTypes[d.kind].formats, format):
		return fmt.Errorf("unsupported format '%s' on storage '%s'", format, name)
	}
	return nil
}

// store puts a disk on a host under the first free name, and returns its volume ID.
func (s *Server) store(h *host, name string, v *volume, cloudInit bool) string {
	for n := 0; ; n++ {
		file := fmt.Sprintf("vm-%d-disk-%d", v.owner, n)
		if cloudInit {
			file = fmt.Sprintf("vm-%d-cloudinit", v.owner)
		}
		if s.datastores[name].holdsFiles() {
			file = fmt.Sprintf("%d/%s.%s", v.owner, file, v.format)
		}
		if id := name + ":" + file; cloudInit || h.volume(id) == nil {
			h.shelf(id)[id] = v
			return id
		}
	}
}
