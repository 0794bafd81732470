# See "Making a release" in docs/install.md.
version: 2
project_name: drawbar

before:
  hooks:
    - env CGO_ENABLED=0 SOURCE_DATE_EPOCH={{ .CommitTimestamp }} go run ./packaging/generate {{ .Version }} .tools/release

builds:
  # Static, so that it starts on any Linux. Only the worker beside it needs glibc.
  - id: drawbar
    main: ./cmd/drawbar
    binary: drawbar
    tags: [static]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    ldflags: ["-s -w -X drawbar/internal/cli.release=v{{ .Version }}"]
    <<: &build
      env: [CGO_ENABLED=0]
      # A snapshot keeps its paths, and so shares the cache of ordinary builds.
      flags: ["-trimpath={{ not .IsSnapshot }}"]
      mod_timestamp: "{{ .CommitTimestamp }}"
  - id: drawbar-model
    main: ./cmd/drawbar-model
    binary: drawbar-model
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    ldflags: [-s -w]
    <<: *build

archives:
  - wrap_in_directory: true
    allow_different_binary_count: true # Windows has no worker
    format_overrides:
      - { goos: windows, formats: [zip] }
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - SECURITY.md
      - docs
      - { src: packaging/NOTICE, dst: NOTICE }
      - { src: internal/models/builtin/README.md, dst: MODEL.md }
      - { src: packaging/apparmor, dst: apparmor }
      - { src: .tools/release, dst: . }

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: '{{ envOrDefault "PACKAGE_MAINTAINER" "The Drawbar authors" }}'
    homepage: '{{ envOrDefault "PACKAGE_HOMEPAGE" "" }}'
    license: Apache-2.0
    section: devel
    description: |-
      firewall for AI coding agents
      Drawbar runs an agent in a sandbox whose only way out is a local proxy. The
      proxy keeps the real credentials, asks before a call changes anything, and
      looks for injected instructions in what the model is about to read.
    mtime: "{{ .CommitDate }}"
    umask: 0o022
    scripts:
      postinstall: packaging/postinstall
      preremove: packaging/preremove
    recommends: [ca-certificates, git]
    suggests: [npm] # "drawbar models pull" asks it for the user's registry
    overrides:
      deb:
        dependencies: [libc6]
    contents:
      - { src: .tools/release/man/*, dst: /usr/share/man/man1/ }
      - { src: .tools/release/completions/drawbar.bash, dst: /usr/share/bash-completion/completions/drawbar }
      - { src: .tools/release/completions/drawbar.fish, dst: /usr/share/fish/vendor_completions.d/drawbar.fish }
      - { src: .tools/release/completions/_drawbar, dst: /usr/share/zsh/vendor-completions/_drawbar, packager: deb }
      - { src: .tools/release/completions/_drawbar, dst: /usr/share/zsh/site-functions/_drawbar, packager: rpm }
      - { src: packaging/apparmor/drawbar, dst: /usr/share/drawbar/apparmor/drawbar }
      - { src: .tools/release/THIRD-PARTY-LICENSES, dst: /usr/share/doc/drawbar/THIRD-PARTY-LICENSES }
      - { src: internal/models/builtin/README.md, dst: /usr/share/doc/drawbar/MODEL.md }
      - { src: README.md, dst: /usr/share/doc/drawbar/README.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/drawbar/CHANGELOG.md }
      - { src: docs, dst: /usr/share/doc/drawbar/docs, type: tree }
      - { src: packaging/NOTICE, dst: /usr/share/doc/drawbar/copyright, packager: deb }
      - { src: packaging/NOTICE, dst: /usr/share/doc/drawbar/NOTICE, packager: rpm }
      - { src: LICENSE, dst: /usr/share/doc/drawbar/LICENSE, packager: rpm }
      # rpm removes only the folders that a package names.
      - { dst: /usr/share/doc/drawbar, type: dir, packager: rpm }
      - { dst: /usr/share/drawbar, type: dir, packager: rpm }
      - { dst: /usr/share/drawbar/apparmor, type: dir, packager: rpm }
    deb:
      lintian_overrides: [statically-linked-binary]

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ .ShortCommit }}"

changelog:
  disable: true # CHANGELOG.md is the changelog

release:
  draft: true
  prerelease: auto
