package talos

import (
	"bytes"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"slices"

	"github.com/siderolabs/talos/pkg/machinery/config/generate/secrets"
)

// IsSnapshot goes by the mark in the first page of etcd's database.
func IsSnapshot(data []byte) bool {
	const pageHeader = 16
	return len(data) > pageHeader && bytes.HasPrefix(data[pageHeader:], []byte{0xed, 0xda, 0x0c, 0xed})
}

// CheckSnapshot goes by the checksum with which etcd ends a snapshot.
func CheckSnapshot(data []byte) error {
	end := max(0, len(data)-sha256.Size)
	if sum := sha256.Sum256(data[:end]); !bytes.Equal(sum[:], data[end:]) {
		return errors.New("the snapshot of etcd does not match its checksum")
	}
	return nil
}

// SnapshotIsOf goes by a cluster's certificate authorities, which its API server publishes in a ConfigMap.
// Talos encrypts only Secrets. The aggregator's outlasts a new authority of Kubernetes.
func SnapshotIsOf(data []byte, certs *secrets.Certs) bool {
	return slices.ContainsFunc([][]byte{certs.K8s.Crt, certs.K8sAggregator.Crt}, func(text []byte) bool {
		block, _ := pem.Decode(text)
		return block != nil && bytes.Contains(data, bytes.TrimSpace(pem.EncodeToMemory(block)))
	})
}
