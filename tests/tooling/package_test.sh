# shellcheck shell=bash
# What hack/package makes works away from the checkout.

time_limit 400

setup_file() { hack/package --url https://example.org/download "$FILE_TMP/dist"; }

setup() {
  version=$(<VERSION)
  prefix=$FILE_TMP/dist/slotwarden-$version-linux-$(dpkg --print-architecture)
  tar -xzf "$prefix-plugin.tar.gz" -C "$TMP"
  tar -xzf "$prefix-hook.tar.gz" -C "$TMP"
}

test_every_package_has_the_one_version_and_its_checksum() {
  (cd "$FILE_TMP/dist" && sha256sum --check SHA256SUMS)
  assert_contains "$("$TMP/bin/kubectl-slot" --version)" "$version"
  assert_contains "$("$TMP/bin/slotwarden-hook" --version)" "$version"
  assert_contains "$(tar -xOf "$prefix-image.tar" index.json)" "localhost/slotwarden:$version"
  assert_contains "$(tar -xOzf "$FILE_TMP/dist/slotwarden-$version.tgz" slotwarden/Chart.yaml)" "appVersion: $version"
  assert_contains "$(<"$FILE_TMP/dist/slot.yaml")" "version: v$version" "$(sha256sum <"$prefix-plugin.tar.gz" | cut -c1-64)" \
    "https://example.org/download/${prefix##*/}-plugin.tar.gz"
}

test_the_plugin_brings_its_libraries_and_the_hook_needs_none() {
  assert_contains "$(ldd "$TMP/bin/kubectl-slot" | grep libcpprest)" "$TMP/"
  assert_fails ldd "$TMP/bin/slotwarden-hook"
  cmake --install "$BUILD" --prefix "$TMP/installed"
  "$TMP/installed/bin/kubectl-slot" --version
  "$TMP/installed/bin/slotwarden-hook" --version
}

test_the_image_has_the_three_programs_their_notices_and_no_shell() {
  local layer
  layer=$(tar -xOf "$prefix-image.tar" manifest.json | jq -r '.[0].Layers[0]')
  mkdir "$TMP/image"
  tar -xOf "$prefix-image.tar" "$layer" | tar -xz -C "$TMP/image"
  prints 'slotwarden-agent slotwarden-hook slotwarden-operator' xargs < <(ls "$TMP/image/usr/bin")
  chroot --userspec 65532 "$TMP/image" /usr/bin/slotwarden-operator --help
  test -s "$TMP/image/usr/share/doc/libseccomp-dev/copyright" -a -s "$TMP/image/usr/share/doc/libssl3/copyright"
}

test_the_packages_run_a_job() {
  export SLOTWARDEN_STATE=$TMP/state
  defer hack/cluster down
  hack/cluster up --no-chart
  cd "$TMP" || return
  SLOTWARDEN_CHART=$FILE_TMP/dist/slotwarden-$version.tgz SLOTWARDEN_IMAGE_ARCHIVE=$prefix-image.tar \
    "$ROOT/hack/cluster" run install-chart
  "$ROOT/hack/cluster" run bin/kubectl-slot run packaged --image localhost/busybox:test --memory 64Mi --cpus 100m \
    --wait -- echo it ran
  prints 'it ran' "$ROOT/hack/cluster" run kubectl logs -l slotwarden.dev/job=packaged
}
