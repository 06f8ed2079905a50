# shellcheck shell=bash
# The node's service manager. hack/node/bin/node-service controls it through these files in /run/node:
#
#   NAME.pid   the running process         NAME.stopped   do not start it again
#   NAME.flags further flags, one a line   NAME.wake      a pipe that says to look at NAME.stopped again

# supervise NAME CMD...: keeps CMD running, in the background.
supervise() {
  local files=/run/node/$1 flags
  mkfifo "$files.wake"
  touch "$files.flags"
  while true; do
    while [[ -e $files.stopped ]]; do read -r -u 3; done
    mapfile -t flags <"$files.flags"
    "${@:2}" "${flags[@]}" 3>&- &
    echo $! >"$files.pid"
    wait $! || true
    rm "$files.pid"
    sleep 0.2
  done 3<>"$files.wake" &>>"$SLOTWARDEN_LOGS/$1.log" &
}
