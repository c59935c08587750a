package archive

import (
	"errors"
	"strings"
	"testing"
	"time"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"
)

func TestRoundTrip(t *testing.T) {
	want := &Archive{Header: Header{Cluster: "a", Made: time.Unix(1e9, 0).UTC()}, State: []byte("{}"), Secrets: []byte("s"), Etcd: []byte{0, 1}}
	key, _ := age.GenerateX25519Identity()
	other, _ := age.GenerateX25519Identity()
	packed, _ := want.Pack()
	sealed, _ := Encrypt(packed, key.Recipient())
	if _, err := Decrypt(sealed, other); !errors.Is(err, ErrLocked) {
		t.Errorf("with another key: %v", err)
	}
	opened, err := Decrypt(sealed, other, key)
	got, unpackErr := Unpack(opened)
	if diff := cmp.Diff(want, got); diff != "" || err != nil || unpackErr != nil {
		t.Errorf("%v, %v\n%s", err, unpackErr, diff)
	}
}

func TestDamageIsNoticed(t *testing.T) {
	packed, _ := (&Archive{State: []byte(strings.Repeat("state ", 999))}).Pack()
	for end := range len(packed) {
		if _, err := Unpack(packed[:end]); err == nil {
			t.Fatalf("%d of %d bytes passed", end, len(packed))
		}
	}
}
