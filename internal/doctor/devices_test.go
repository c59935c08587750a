package doctor_test

import "testing"

func TestUSBMappings(t *testing.T) {
	with := func(spec, devices string) site {
		return site{edits: inPool(spec), answers: answers{"/cluster/mapping/usb": `[{"id": "stick", "map": [` + devices + `]}]`}}
	}
	const inOneNode = "node \"w-02\" {\nusb \"stick\" {}\n}"
	run(t, map[string]check{
		"on the node's host": {with(inOneNode, `"node=a,id=1:2"`), ""},
		"on another":         {with(inOneNode, `"node=b,id=1:2"`), "FAIL usb stick: a has no such device left for w-02"},
		"for two nodes":      {with(`usb "stick" {}`, `"node=a,id=1:2"`), "FAIL usb stick: a has no such device left for w-02"},
		"two on one host":    {with(inOneNode, `"node=a,id=1:2", "node=a,id=1:3"`), "FAIL usb stick: It has 2 devices on a"},
	})
}

func TestMediatedDevices(t *testing.T) {
	const shared = `pci "gpu" { mdev = "nvidia-63" }`
	with := func(spec, types string) site {
		return site{edits: inPool(spec), answers: answers{
			"/cluster/mapping/pci": `[{"id": "gpu", "map": ["node=a,path=1"]}]`, "/nodes/a/hardware/pci/gpu/mdev": types,
		}}
	}
	const two, one = `[{"type": "nvidia-63", "available": 2}]`, `[{"type": "nvidia-63", "available": 1}]`
	oneRuns := with(shared, one)
	oneRuns.answers["/cluster/resources"] = `[{"vmid": 200, "node": "a", "type": "qemu", "name": "w-01", "tags": "talosgen-c"}]`
	oneRuns.answers["/nodes/a/qemu/200/pending"] = `[{"key": "hostpci0", "value": "mapping=gpu,mdev=nvidia-63"}]`
	oneRuns.answers["/nodes/a/qemu/200/status/current"] = `{"status": "running"}`
	run(t, map[string]check{
		"one card for two nodes":  {with(shared, two), ""},
		"too few":                 {with(shared, one), "warn pci gpu: Its card on a can make 1 more of nvidia-63, and the nodes need 2."},
		"one has its own already": {oneRuns, ""},
		"another type":            {with(shared, `[{"type": "nvidia-64"}]`), "FAIL pci gpu: On a it offers no mediated device nvidia-63. It offers nvidia-64."},
		"hidden types":            {with(shared, ""), "warn pci gpu: Its types of mediated devices on a could not be read"},
		"shared and whole":        {with("pci \"gpu\" {}\nnode \"w-01\" {\n"+shared+"\n}", two), "FAIL pci gpu: a has no such device left for w-02"},
	})
}
