# Builds packages into dist/ and publishes nothing. See docs/install.md.
version: 2
project_name: murmur8

before:
  hooks:
    - go run ./packaging/manual packaging/generated

builds:
  - main: ./cmd/murmur8
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X murmur8/internal/cli.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .CommitTimestamp }}.g{{ .ShortCommit }}{{ if .IsGitDirty }}.dirty{{ end }}"

archives:
  - files:
      - LICENSE
      - README.md
      - docs/*
      - { src: packaging/generated/murmur8.1.gz, dst: man, strip_parent: true }
      - { src: "packaging/generated/*sh", dst: completions, strip_parent: true }
    wrap_in_directory: true

nfpms:
  - formats: [deb]
    maintainer: The maintainers of murmur8 for Go <murmur8@noreply.invalid>
    description: |-
      takes a feature from an idea to tested code, and proves the result
      Four agents write the spec, stories, tests and code. murmur8 commits only
      when each criterion has a test that failed before the code and passes after.
    license: MIT
    section: devel
    dependencies: ["git (>= 1:2.31)"]
    contents:
      - { src: packaging/generated/murmur8.1.gz, dst: /usr/share/man/man1/murmur8.1.gz }
      - { src: packaging/generated/murmur8.bash, dst: /usr/share/bash-completion/completions/murmur8 }
      - { src: packaging/generated/murmur8.zsh, dst: /usr/share/zsh/vendor-completions/_murmur8 }
      - { src: packaging/generated/murmur8.fish, dst: /usr/share/fish/vendor_completions.d/murmur8.fish }
      - { src: LICENSE, dst: /usr/share/doc/murmur8/copyright }

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: true
