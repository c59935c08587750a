package proxmox

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The one PCI mapping, which has one device on each host.
const mappingName, mappedDevice = "igpu", "0000:00:02.0"

func mappingPath(name string) string { return "/mapping/pci/" + name }

func (s *Server) listMappings(*request) (any, error) {
	if !s.may(mappingPath(mappingName), "Mapping.Audit", "Mapping.Use", "Mapping.Modify") {
		return []object{}, nil
	}
	var devices []string
	for _, name := range slices.Sorted(maps.Keys(s.hosts)) {
		devices = append(devices, fmt.Sprintf("id=8086:4680,iommugroup=0,node=%s,path=%s", name, mappedDevice))
	}
	return []object{{"id": mappingName, "type": "pci", "map": devices}}, nil
}

// checkPCI reports why a VM that is starting cannot have a device.
func (g *guest) checkPCI(key string, p properties) error {
	if p["mapping"] != mappingName {
		return fmt.Errorf("PCI device mapping not found for '%s'", p["mapping"])
	}
	if p["pcie"] == "1" && !strings.Contains(g.config["machine"], "q35") {
		return errors.New("q35 machine model is not enabled")
	}
	for _, other := range g.host.cluster.sortedGuests() {
		if other != g && (other.host != g.host || !other.running) {
			continue
		}
		for slot, value := range other.config {
			if (other != g || slot != key) && kindOf(slot) == "hostpci" && parseProperties(value, "host")["mapping"] == mappingName {
				return fmt.Errorf("PCI device '%s' already in use by VMID '%d'", mappedDevice, other.id)
			}
		}
	}
	return nil
}
