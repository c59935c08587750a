package change

import (
	"fmt"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config"
)

// Reencrypts names a system volume whose encryption is turned on or off, or that keeps none of its
// keys, or gives "". A node accepts such a config, and then cannot open the volume.
func Reencrypts(before, after config.Provider) string {
	for _, name := range []string{"STATE", "EPHEMERAL"} {
		was, is := keysOf(before, name), keysOf(after, name)
		if len(was)+len(is) > 0 && !slices.ContainsFunc(was, func(key string) bool { return slices.Contains(is, key) }) {
			return name
		}
	}
	return ""
}

// keysOf tells a volume's keys apart.
func keysOf(cfg config.Provider, name string) (keys []string) {
	volume, _ := cfg.Volumes().ByName(name)
	encryption := volume.Encryption()
	if encryption == nil {
		encryption = cfg.Machine().SystemDiskEncryption().Get(name)
	}
	if encryption == nil {
		return nil
	}
	for _, key := range encryption.Keys() {
		var passphrase string
		if key.Static() != nil {
			passphrase = string(key.Static().Key())
		}
		keys = append(keys, fmt.Sprint(key.Slot(), key.NodeID() != nil, key.TPM() != nil, key.KMS() != nil, passphrase))
	}
	return keys
}
