package proxmox

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Options are listed by kind: the key without the index of its device.
var (
	driveOptions     = strings.Fields("ide sata scsi virtio efidisk tpmstate")
	cloudInitOptions = strings.Fields("cicustom cipassword citype ciupgrade ciuser ipconfig nameserver searchdomain sshkeys")
	rootOptions      = strings.Fields("affinity amd-sev arch args hookscript hugepages keephugepages lock")
	numericOptions   = strings.Fields(`acpi autostart balloon ciupgrade cores cpulimit cpuunits freeze kvm localtime
		numa onboot protection reboot shares sockets tablet tdf template vcpus`)
	liveOptions = slices.Concat(cloudInitOptions, strings.Fields(`cpulimit cpuunits description hotplug name
		net onboot protection shares startup tablet tags unused usb`))

	optionsByPrivilege = map[string][]string{
		"VM.Config.CPU":       strings.Fields("cores cpu cpulimit cpuunits numa sockets vcpus"),
		"VM.Config.Memory":    strings.Fields("balloon memory shares"),
		"VM.Config.Disk":      strings.Fields("boot bootdisk unused"),
		"VM.Config.Network":   {"net"},
		"VM.Config.Cloudinit": cloudInitOptions,
		"VM.Config.HWType":    strings.Fields("acpi audio hostpci hotplug kvm machine rng scsihw serial smbios tablet usb vga watchdog"),
		"VM.Config.Options": strings.Fields(`agent autostart bios description keyboard localtime name onboot ostype
			protection reboot startdate startup tags tdf template`),
	}
)

func kindOf(key string) string { return strings.TrimRight(key, "0123456789") }
func isDrive(key string) bool  { return slices.Contains(driveOptions, kindOf(key)) }

// checkOption reports why the user cannot give a key a value.
func (s *Server) checkOption(g *guest, key, value string) error {
	if !slotExists(key) {
		return unknownParameter(key)
	}
	if isDrive(key) {
		return s.checkDriveOption(g, key, value)
	}
	kind := kindOf(key)
	if slices.Contains(rootOptions, kind) {
		if value == g.config[key] {
			return nil
		}
		return fmt.Errorf("only root can set '%s' config", key)
	}
	for privilege, kinds := range optionsByPrivilege {
		if !slices.Contains(kinds, kind) {
			continue
		}
		anyOf := []string{privilege}
		if slices.Contains(cloudInitOptions, kind) {
			anyOf = append(anyOf, "VM.Config.Network")
		}
		if err := s.require(vmPath(g.id), anyOf...); err != nil || value == "" {
			return err
		}
		return s.checkValue(g, key, value)
	}
	return unknownParameter(key)
}

func unknownParameter(key string) error {
	return badParameter(key, "property is not defined in schema and the schema does not allow additional properties")
}

var slots = map[string]int{"ide": 4, "sata": 6, "scsi": 31, "virtio": 16, "efidisk": 1, "tpmstate": 1, "hostpci": 16, "usb": 14, "net": 32, "ipconfig": 32}

// slotExists is false for a device whose index is beyond its bus.
func slotExists(key string) bool {
	count, limited := slots[kindOf(key)]
	index, err := strconv.Atoi(strings.TrimPrefix(key, kindOf(key)))
	return !limited || err == nil && index < count
}

var (
	dnsName = regexp.MustCompile(`^(?i)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)
	tagList = regexp.MustCompile(`^(\w[-\w+.]*[;, ]*)*$`)
)

func (s *Server) checkValue(g *guest, key, value string) error {
	if _, err := strconv.ParseFloat(value, 64); err != nil && slices.Contains(numericOptions, key) {
		return badParameter(key, "type check ('number') failed - got '%s'", value)
	}
	switch kind := kindOf(key); {
	case kind == "name" && !dnsName.MatchString(value):
		return badParameter(key, "invalid format - value does not look like a valid DNS name")
	case kind == "tags" && !tagList.MatchString(value):
		return badParameter(key, "invalid format - invalid characters in tag")
	case kind == "tags":
		return s.checkTags(g, value)
	case kind == "startup":
		return s.require("/", "Sys.Modify")
	case isPassedThrough(key):
		mapping := parseProperties(value, "host")["mapping"]
		if mapping == "" {
			return fmt.Errorf("only root can set '%s' config for non-mapped devices", key)
		}
		return s.require(mappingPath(key, mapping), "Mapping.Use")
	case kind == "ipconfig":
		return checkIPConfig(key, value)
	case kind == "net":
		if err := checkNIC(key, value); err != nil {
			return err
		}
		if err := s.require(bridgePath(parseProperties(value, "model")["bridge"]), "SDN.Use"); err != nil || !g.running {
			return err
		}
		if err := g.checkDevice(key, value); err != nil {
			return badParameter(key, "hotplug problem - %v", err)
		}
	}
	return nil
}

// hotPluggable reports whether a running VM takes a change at once, with the default hotplug setting.
func hotPluggable(key, from, to string) bool {
	if key == "balloon" { // its device cannot be plugged in or out
		return (from == "0") == (to == "0")
	}
	if !isDrive(key) {
		return slices.Contains(liveOptions, kindOf(key))
	}
	before, after := parseProperties(from, "file"), parseProperties(to, "file")
	if from == "" || to == "" {
		return kindOf(key) == "scsi" || kindOf(key) == "virtio"
	}
	return !slices.ContainsFunc([]string{"aio", "cache", "discard", "iothread", "queues", "ssd"}, func(name string) bool {
		return before[name] != after[name]
	})
}

// normalizeNIC writes a NIC as Proxmox stores it, with a MAC address of its own if it has none.
func normalizeNIC(value string) string {
	p := parseProperties(value, "model")
	model, b := cmp.Or(p["model"], "virtio"), make([]byte, 3)
	rand.Read(b)
	mac := cmp.Or(p["macaddr"], p[model], fmt.Sprintf("BC:24:11:%02X:%02X:%02X", b[0], b[1], b[2]))
	delete(p, "macaddr")
	delete(p, model)
	p["model"] = model + "=" + mac
	return p.format("model")
}

// properties is a value of the form "first,key=value,...".
type properties map[string]string

// parseProperties files an item without a key under the name first.
func parseProperties(text, first string) properties {
	p := properties{}
	for item := range strings.SplitSeq(text, ",") {
		if key, value, ok := strings.Cut(item, "="); ok && !strings.Contains(key, ":") {
			p[key] = value
		} else if item != "" {
			p[first] = item
		}
	}
	return p
}

func (p properties) format(first string) string {
	items := []string{p[first]}
	for _, key := range sortedKeys(p) {
		if key != first {
			items = append(items, key+"="+p[key])
		}
	}
	return strings.Join(items, ",")
}
