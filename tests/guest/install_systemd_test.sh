# shellcheck shell=bash
# The installer with a containerd that systemd runs.

guest_options --systemd --swap 512
exclusive
time_limit 900

UNIT=site-containerd.service

unit_property() { systemctl show --value --property "$1" $UNIT; }

# write_unit KILL_MODE: it has used up its allowance of starts once it runs, as after a change that failed.
write_unit() {
  cat >/run/systemd/system/$UNIT <<EOT
[Unit]
DefaultDependencies=no
StartLimitIntervalSec=1h
StartLimitBurst=1
[Service]
Type=notify
ExecStart="$(command -v containerd)" --config $TMP/config.toml
KillMode=$1
EOT
  systemctl daemon-reload
}

installer() {
  slotwarden-agent "$1" --install-dir "$TMP/opt" --hook "$BUILD/bin/slotwarden-hook" --containerd-socket "$TMP/sock" "${@:2}"
}

test_containerd_is_restarted_through_its_unit_and_only_if_that_spares_the_pods() {
  local pid
  printf 'version = 2\nroot = "%s"\nstate = "%s"\n[grpc]\naddress = "%s"\n' "$TMP"/{root,state,sock} >"$TMP/config.toml"
  cp "$TMP/config.toml" "$TMP/original.toml"
  write_unit control-group
  defer rm /run/systemd/system/$UNIT
  defer systemctl stop $UNIT
  systemctl start $UNIT
  pid=$(unit_property MainPID)

  assert_fails installer install
  assert_contains "$OUTPUT" RestartNeeded "$UNIT lacks KillMode=process"
  assert_eq "$(unit_property MainPID)" "$pid"

  # The unit has no Restart=, so after a mere signal it would stay down.
  write_unit process
  assert_contains "$(installer install)" Installed
  assert_ne "$(unit_property MainPID)" "$pid"

  installer uninstall
  cmp "$TMP/config.toml" "$TMP/original.toml"
  assert_eq "$(unit_property ActiveState)" active
}
