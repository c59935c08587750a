#!/bin/sh
# Writes what a release has beside the binary to out/release. It takes the version.
set -eu
cd "$(dirname "$0")/.."
out=out/release
rm -rf "$out"
mkdir -p "$out/completions"
CGO_ENABLED=0 go build -ldflags="-X main.version=$1" -o "$out/talosgen" ./cmd/talosgen

"$out/talosgen" completion bash >"$out/completions/talosgen.bash"
"$out/talosgen" completion zsh >"$out/completions/_talosgen"
"$out/talosgen" completion fish >"$out/completions/talosgen.fish"
"$out/talosgen" completion powershell >"$out/completions/talosgen.ps1"
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) "$out/talosgen" man "$out/man"
gzip -9n "$out"/man/*.1

# The licences of the linked modules ask to go with a binary, and some to say where the source is.
for system in linux darwin windows; do
	GOOS=$system go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/talosgen
done | sort -u | while read -r module dir; do
	printf '\n======== %s, with its source at https://pkg.go.dev/%s\n\n' "$module" "$module"
	find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -print0 | sort -z | xargs -0 cat
done >"$out/THIRD-PARTY-LICENSES"
# Not every Go installation has its licence file, and the project's modules have the same text.
printf '\n======== Go\n\n' | cat - "$(go list -m -f '{{.Dir}}' golang.org/x/text)/LICENSE" >>"$out/THIRD-PARTY-LICENSES"
