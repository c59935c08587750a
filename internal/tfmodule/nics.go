package tfmodule

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var nicPath = regexp.MustCompile(`^(network_device\.|initialization\.0\.ip_config\.)(\d+)(\..*)$`)

func (v values) macs() (macs []string) {
	for {
		mac, exists := v[fmt.Sprintf("network_device.%d.mac_address", len(macs))]
		if !exists {
			return macs
		}
		macs = append(macs, strings.ToLower(mac))
	}
}

// followMACs gives the NICs the places that they have in another side, where one comes or goes. The
// provider lists them by position, so each later NIC would seem to get its neighbour's address.
func (v values) followMACs(other values) {
	old, next := v.macs(), other.macs()
	if len(old) == len(next) {
		return
	}
	places, spare := make([]int, len(old)), len(next)
	for i, mac := range old {
		switch place := slices.Index(next, mac); {
		case place >= 0:
			places[i] = place
		case i < len(next) && !slices.Contains(old, next[i]): // it only gets another MAC
			places[i] = i
		default:
			places[i], spare = spare, spare+1
		}
	}
	moved := values{}
	for path, value := range v {
		if m := nicPath.FindStringSubmatch(path); m != nil {
			if i, _ := strconv.Atoi(m[2]); i < len(places) {
				delete(v, path)
				moved[m[1]+strconv.Itoa(places[i])+m[3]] = value
			}
		}
	}
	maps.Copy(v, moved)
}
