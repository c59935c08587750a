package talos

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
)

// Fingerprint tells certificates in PEM apart, however their lines are broken. It is "" for anything else.
func Fingerprint(certificate []byte) string {
	block, _ := pem.Decode(certificate)
	if block == nil {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(block.Bytes))
}
