#!/bin/sh
# Puts what the tests need into .tools/. What cannot be had is skipped with a message, and the
# tests that need it then skip too; under CI=true it is an error.
set -eu
cd "$(dirname "$0")/.."
tools=$PWD/.tools
mkdir -p "$tools"

without() {
	echo "tools: $1" >&2
	[ "${CI:-}" != true ]
}

# conda NAME PACKAGE...: an environment from conda-forge, made again when its list changes.
conda() {
	dir=$tools/$1
	shift
	[ "$(cat "$dir/.packages" 2>/dev/null)" != "$*" ] || return 0
	if ! command -v micromamba >/dev/null; then
		without "micromamba is not installed, so these were not fetched: $*"
		return
	fi
	echo "tools: fetching $*" >&2
	rm -rf "$dir"
	if micromamba create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "$@"; then
		echo "$*" >"$dir/.packages"
	else
		without "could not fetch: $*"
	fi
}

# mirror SOURCE VERSION BINARY: offers a provider to tofu and to Terraform.
mirror() {
	for registry in registry.opentofu.org registry.terraform.io; do
		dir=$tools/providers/$registry/$1/$2/$(go env GOOS)_$(go env GOARCH)
		mkdir -p "$dir"
		ln -f "$3" "$dir/terraform-provider-${1#*/}_v$2"
	done
}

# provider SOURCE VERSION MODULE PACKAGE: builds a provider with Go, stripped, since tofu hashes it
# at every command.
provider() {
	binary=$tools/build/${1#*/}
	if CGO_ENABLED=0 go build -C "$3" -ldflags="-s -w" -o "$binary" "$4"; then
		mirror "$1" "$2" "$binary"
	else
		without "could not build the provider $1"
	fi
}

conda conda opentofu=1.11.5 terraform=1.15.5 talosctl=1.12.6 tflint=0.62.1 golangci-lint=2.12.2 \
	actionlint=1.7.12 kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 kubernetes-helm=4.2.0
conda postgres postgresql=18
conda release goreleaser=2.11.2
conda helm terraform-provider-helm=3.1.2
conda oldest opentofu=1.9.1 terraform=1.9.8
conda desk nvim=0.12.2 go-sops=3.13.1
provider bpg/proxmox 0.111.1 tools/proxmox-provider github.com/bpg/terraform-provider-proxmox
provider siderolabs/talos 0.11.0 internal/lab ./cmd/terraform-provider-talos
[ ! -d "$tools/helm" ] || mirror hashicorp/helm 3.1.2 "$(find "$tools/helm" -type f -name 'terraform-provider-helm*' -perm -u+x | head -n 1)"
