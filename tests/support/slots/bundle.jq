# The config.json of a test's container. See `prepare` in containers.sh for the arguments.

def slot($key; $value): .annotations["slotwarden.dev/" + $key] = $value;

# As a plain Pod or bundle would be: no annotation of ours.
def no_slot: .annotations |= with_entries(select(.key | startswith("slotwarden.dev/") | not));

def bundle:
  $ARGS.named as $a
  | def hook($stage): [{path: ($a.bin + "/slotwarden-hook"), args: ["slotwarden-hook", "--state-dir", $a.state, $stage]}];
  {
    ociVersion: "1.0.2",
    root: {path: $ENV.BUSYBOX_ROOTFS, readonly: true},
    process: {args: ["sh", "-c", $a.script], env: ["PATH=/bin"], cwd: "/", user: {uid: 0, gid: 0}},
    mounts: [
      {destination: "/proc", type: "proc", source: "proc"},
      {destination: "/dev", type: "tmpfs", source: "tmpfs"},
      {destination: "/dev/shm", type: "tmpfs", source: "shm", options: ["size=" + ($a.memory | rtrimstr("i"))]},
      {destination: "/dev/termination-log", type: "bind", source: $a.termination, options: ["bind"]},
      {destination: "/tmp", type: "bind", source: $a.work, options: ["bind"]}
    ],
    hooks: {createRuntime: hook("createRuntime"), poststop: hook("poststop")},
    annotations: ({"slotwarden.dev/memory": $a.memory, "slotwarden.dev/cpus": "1"} + if $a.uid == "" then {} else {
      "io.kubernetes.cri.sandbox-uid": $a.uid,
      "io.kubernetes.cri.container-name": $a.name,
      "slotwarden.dev/container": $a.name
    } end),
    linux: {cgroupsPath: $a.cgroup, namespaces: [{type: ("pid", "mount", "ipc")}]}
  };
