version: 2
project_name: talosgen

before:
  hooks:
    - scripts/release-files.sh v{{ .Version }}

builds:
  - main: ./cmd/talosgen
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - LICENSE
      - README.md
      - docs
      - examples
      - { src: out/release/THIRD-PARTY-LICENSES, strip_parent: true }
      - { src: out/release/completions/*, dst: completions }
      - { src: out/release/man/*, dst: man }

nfpms:
  - formats: [deb]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: The talosgen authors
    license: MIT
    section: admin
    description: |-
      Talos Kubernetes clusters on Proxmox VE, from one short spec
      talosgen turns the spec into a reviewable OpenTofu or Terraform module.
      It can build the cluster, and change it one drained node at a time.
    recommends: [ca-certificates, git]
    contents:
      - { src: out/release/completions/talosgen.bash, dst: /usr/share/bash-completion/completions/talosgen }
      - { src: out/release/completions/_talosgen, dst: /usr/share/zsh/vendor-completions/_talosgen }
      - { src: out/release/completions/talosgen.fish, dst: /usr/share/fish/vendor_completions.d/talosgen.fish }
      - { src: out/release/man/*, dst: /usr/share/man/man1/ }
      - { src: LICENSE, dst: /usr/share/doc/talosgen/copyright }
      - { src: out/release/THIRD-PARTY-LICENSES, dst: /usr/share/doc/talosgen/THIRD-PARTY-LICENSES }
      - { src: README.md, dst: /usr/share/doc/talosgen/README.md }
      - { src: docs, dst: /usr/share/doc/talosgen/docs, type: tree }
      - { src: examples, dst: /usr/share/doc/talosgen/examples, type: tree }

checksum:
  name_template: checksums.txt

release:
  draft: true
