# shellcheck shell=bash
# A stand-in for a service mesh's admission webhook, under `hack/cluster run`.

MESH_ADDRESS=127.0.0.1:18443

# inject_first CONTAINER: each new pod of the test's namespace gets this container, which is JSON, before its own.
inject_first() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mesh \
    -addext "subjectAltName=IP:${MESH_ADDRESS%:*}" -keyout "$TMP/mesh.key" -out "$TMP/mesh.crt"
  mkfifo "$TMP/mesh.requests" "$TMP/mesh.answers"
  background mesh-tls serve_tls
  background mesh answer_reviews "$1"
  jq -n --arg ns "$NAMESPACE" --arg url "https://$MESH_ADDRESS" --rawfile ca "$TMP/mesh.crt" '{
    apiVersion: "admissionregistration.k8s.io/v1", kind: "MutatingWebhookConfiguration", metadata: {name: $ns},
    webhooks: [{name: "mesh.example.com", admissionReviewVersions: ["v1"], sideEffects: "None",
      clientConfig: {url: $url, caBundle: ($ca | @base64)},
      namespaceSelector: {matchLabels: {"kubernetes.io/metadata.name": $ns}},
      rules: [{operations: ["CREATE"], apiGroups: [""], apiVersions: ["v1"], resources: ["pods"]}]}]}' | apply_owned
  eventually prints "$(jq -r .name <<<"$1")" \
    kubectl run trial --image none --dry-run=server -o 'jsonpath={.spec.containers[0].name}'
}

serve_tls() {
  exec openssl s_server -quiet -accept "$MESH_ADDRESS" -key "$TMP/mesh.key" -cert "$TMP/mesh.crt" \
    <>"$TMP/mesh.answers" 1<>"$TMP/mesh.requests"
}

answer_reviews() {
  local line length=0 answer
  while IFS=$'\r' read -r line; do
    [[ $line != Content-Length:* ]] || length=${line#* }
    [[ -z $line ]] || continue
    answer=$(head -c "$length" | jq -ac --argjson container "$1" '{apiVersion, kind, response: {
      uid: .request.uid, allowed: true, patchType: "JSONPatch",
      patch: ([{op: "add", path: "/spec/containers/0", value: $container}] | @base64)}}')
    printf 'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s' "${#answer}" "$answer"
  done <>"$TMP/mesh.requests" 1<>"$TMP/mesh.answers"
}
