# shellcheck shell=bash
# The start of a benchmark that runs the operator against an API server, in the namespace "default".
set -Eeuo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/harness/assert.sh
source "$ROOT/tests/harness/assert.sh"
# shellcheck source=tests/harness/cluster.sh
source "$ROOT/tests/harness/cluster.sh"
# shellcheck source=tests/support/operator.sh
source "$ROOT/tests/support/operator.sh"

begin_test
kubectl apply --server-side -f - >/dev/null <<<'{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}'

quotient() { awk -v a="$1" -v b="$2" 'BEGIN { printf "%.3f\n", a / b }'; }
