package rules

import "github.com/talosgen/talosgen/internal/diag"

// ofEarlierStages explains the codes of what is found before there is a config to judge.
var ofEarlierStages = []*Rule{
	{Code: diag.ContractChanges, Summary: "Config contract changes", Level: Warning,
		About: `config_contract differs from the one that the cluster was created under, so Talos generates other defaults for nodes that exist. An upgrade does not need that. Read "talosgen diff" before you apply it.`},
	{Code: diag.DiskNotEncrypted, Summary: "Data disk not encrypted", Level: Warning,
		About: `encrypt_disks reaches a data disk only if it is mounted at /var/mnt/NAME, under config contract 1.10 or later. Keep nothing secret on any other.`},
	{Code: diag.EmptyPatch, Summary: "Empty patch", Level: Warning,
		About: `A patch has nothing but comments or empty documents. Talos would refuse it, so talosgen leaves it out. Remove it from the list.`},
	{Code: diag.EncryptedFile, Summary: "File is encrypted with SOPS", Level: Error,
		About: `A patch or the spec still has SOPS's ciphertext, which talosgen does not decrypt. Write the plain text to a file that git ignores, and name that one. The module reads a patch with a secret where it is, and keeps no copy.`},
	{Code: diag.EndpointIsOneNode, Summary: "Endpoint is one control plane", Level: Warning,
		About: `The endpoint is the address of one of several control planes, so the Kubernetes API is out of reach whenever that node is down. Set vip, and remove endpoint.`},
	{Code: diag.EvenControlPlanes, Summary: "Even number of control planes", Level: Warning,
		About: `etcd needs a majority, so an even number of control planes survives no more failures than one fewer would. Use one, three or five.`},
	{Code: diag.LoadBalancersOffLAN, Summary: "Load balancers outside the LAN", Level: Warning,
		About: `Without a bgp block, Cilium announces load_balancer_ips on the nodes' own networks, where nobody asks for an address of another subnet. Choose free addresses of the LAN, or add a bgp block.`},
	{Code: diag.NewerTalos, Summary: "Talos version newer than talosgen knows", Level: Warning,
		About: `talosgen cannot check the Kubernetes version, extensions and patches against a release that came after it. Read that release's notes, or update talosgen.`},
	{Code: diag.NotASpec, Summary: "File is not a spec", Level: Error,
		About: `The file that -f names is empty, or belongs to another tool, such as talhelper's talconfig.yaml, a Talos machine config or a module's tfvars. "talosgen init" writes a spec to start from, and "talosgen import" makes one from tfvars.`},
	{Code: diag.Placeholder, Summary: "Placeholder in a patch", Level: Either,
		About: `Other tools fill in ${NAME} and {{ }}, but talosgen and Talos take a patch file as it stands. Write the value, or name the file as templatefile("FILE", { NAME = "value" }). The contents of files, manifests and pods are not looked at. This is an error when Talos cannot read the patch because of it.`},
	{Code: diag.PossibleSecret, Summary: "Patch may hold a secret", Level: Warning,
		About: `A patch has a value that is named like a password or token, and is copied into the module, which is meant to be committed. If it is a secret, move the patch to a UTF-8 file, which the module reads where it is.`},
	{Code: diag.RenamedExtension, Summary: "Extension has a new name", Level: Warning,
		About: `Older guides use names such as i915-ucode and nvidia-container-toolkit. talosgen builds the image with today's name, as the Image Factory would. Write that name, which changes nothing.`},
	{Code: diag.SecretNeedsQuotes, Summary: "Secret needs quotes", Level: Either,
		About: `YAML takes part of an unquoted secret for a tag, an anchor, a comment or a key, so the node would get another value. Put the whole value in single quotes. This is an error when part of the secret would show as a key.`},
	{Code: diag.SettingHasNoEffect, Summary: "Setting has no effect", Level: Warning,
		About: `An add-on with manage = "never" is not installed, so nothing reads its version, values or other settings. Remove them, or use "bootstrap".`},
	{Code: diag.TalosWarning, Summary: "Questionable patch", Level: Warning,
		About: `Talos's own validator accepts the config and warns about it, most often of a deprecated field. The message has Talos's words.`},
	{Code: diag.UnknownExtension, Summary: "Unknown extension", Level: Either,
		About: `The Image Factory builds only official extensions, and this is none that talosgen knows. It is a warning when talos_version is newer than talosgen, and may have it.`},
}
