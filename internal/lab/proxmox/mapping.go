package proxmox

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Each mapping has one device on each host. The GPU can be split into mediated devices of one type.
const (
	mappingName, mappedDevice = "igpu", "0000:00:02.0"
	mdevType, mdevsPerCard    = "i915-GVTg_V5_4", 2
	usbMapping, usbDevice     = "zigbee", "10c4:ea60"
)

// mappingPath takes the key of a VM's device, or the kind of a mapping.
func mappingPath(key, name string) string {
	return "/mapping/" + strings.TrimPrefix(kindOf(key), "host") + "/" + name
}

func isPassedThrough(key string) bool { return kindOf(key) == "hostpci" || kindOf(key) == "usb" }

// listMappings answers with the one mapping of a kind. device has a verb for the host.
func (s *Server) listMappings(kind, name, device string) handler {
	return func(*request) (any, error) {
		if !s.may(mappingPath(kind, name), "Mapping.Audit", "Mapping.Use", "Mapping.Modify") {
			return []object{}, nil
		}
		var devices []string
		for _, host := range slices.Sorted(maps.Keys(s.hosts)) {
			devices = append(devices, fmt.Sprintf(device, host))
		}
		return []object{{"id": name, "type": kind, "map": devices}}, nil
	}
}

func (s *Server) listMDevs(r *request) (any, error) {
	if err := s.require("/", "Sys.Audit", "Sys.Modify"); err != nil || r.PathValue("mapping") != mappingName {
		return []object{}, err
	}
	available := mdevsPerCard
	for _, g := range s.sortedGuests() {
		for key, value := range g.config {
			if g.host.name == r.PathValue("node") && g.running && kindOf(key) == "hostpci" && parseProperties(value, "host")["mdev"] != "" {
				available--
			}
		}
	}
	return []object{{"type": mdevType, "available": available, "description": "low_gm_size: 128MB"}}, nil
}

// checkPCI reports why a VM that is starting cannot have a device.
func (g *guest) checkPCI(key string, p properties) error {
	if p["mapping"] != mappingName {
		return fmt.Errorf("PCI device mapping not found for '%s'", p["mapping"])
	}
	if p["pcie"] == "1" && !strings.Contains(g.config["machine"], "q35") {
		return errors.New("q35 machine model is not enabled")
	}
	shares := 0
	for _, other := range g.host.cluster.sortedGuests() {
		if other != g && (other.host != g.host || !other.running) {
			continue
		}
		for slot, value := range other.config {
			switch theirs := parseProperties(value, "host"); {
			case other == g && slot == key || kindOf(slot) != "hostpci" || theirs["mapping"] != mappingName:
			case p["mdev"] != "" && theirs["mdev"] != "":
				shares++
			default:
				return fmt.Errorf("PCI device '%s' already in use by VMID '%d'", mappedDevice, other.id)
			}
		}
	}
	if p["mdev"] != "" && (p["mdev"] != mdevType || shares >= mdevsPerCard) {
		return fmt.Errorf("could not create '%s' for pci device '%s'", p["mdev"], mappedDevice)
	}
	return nil
}
