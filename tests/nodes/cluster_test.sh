# shellcheck shell=bash disable=SC2016 # commands for the nodes are quoted on purpose
# The nodes are apart, and Services join them.
# shellcheck source=tests/support/several_nodes.sh
source "$ROOT/tests/support/several_nodes.sh"

test_each_node_has_its_own_servers_namespaces_and_memory() {
  local node
  prints 'local local-2 local-3' kubectl get nodes -o 'jsonpath={.items[*].metadata.name}'
  for node in "${NODES[@]}"; do
    prints "$node" on_node "$node" hostname
    prints 1 on_node "$node" pgrep -cx kubelet
    prints 1 on_node "$node" pgrep -cf '^containerd --config'
    prints 2Gi field "nodereport/$node" .status.memory.total
    on_node "$node" readlink /proc/self/ns/{net,pid,mnt,cgroup} >>"$TMP/namespaces"
  done
  assert_eq "$(sort -u "$TMP/namespaces" | wc -l)" 12 "the number of namespaces"
  prints 'a b' on_node local-3 cat <<<'a b'
}

test_a_node_that_the_cluster_lacks_is_named() {
  assert_fails on_node local-4 true
  assert_contains "$OUTPUT" "no node 'local-4'; it has: local local-2 local-3"
}

test_the_chart_has_the_values_that_were_set() {
  assert_contains "$(kubectl -n slotwarden get deployment slotwarden-operator -o json)" --min-run-time=0s
}

# start_pod NAME NODE CMD...
start_pod() {
  kubectl run "$1" --image localhost/busybox:test --overrides '{"spec": {"nodeName": "'"$2"'"}}' -- "${@:3}"
}

# pod_gets_hello POD HOST
pod_gets_hello() {
  assert_contains "$(kubectl exec "$1" -- sh -c 'printf "GET / HTTP/1.0\r\n\r\n" | nc -w 2 "$0" 80' "$2")" hello
}

test_a_service_is_reached_from_every_node_and_pod_and_through_the_api_server() {
  local node address
  start_pod web local-2 sh -c 'echo hello >/tmp/index.html; exec httpd -f -p 8000 -h /tmp'
  kubectl expose pod web --port 80 --target-port 8000
  address=$(field service/web .spec.clusterIP)
  for node in "${NODES[@]}"; do start_pod "on-$node" "$node" sleep 600; done

  for node in "${NODES[@]}"; do
    eventually prints hello on_node "$node" curl -fsS --max-time 2 "http://$address"
    eventually pod_gets_hello "on-$node" "$address"
    eventually pod_gets_hello "on-$node" web
  done
  pod_gets_hello web "web.$NAMESPACE.svc.cluster.local"
  prints hello kubectl get --raw "/api/v1/namespaces/$NAMESPACE/services/web:80/proxy/"
}

test_on_several_nodes_the_operator_has_a_disruption_budget() {
  assert_contains "$(kubectl -n slotwarden get poddisruptionbudgets -o name)" slotwarden-operator
}
