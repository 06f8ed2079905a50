# shellcheck shell=bash disable=SC2034 # for the scripts that source this
# Where the parts of the local cluster find each other. The addresses exist only in its own network namespaces.

PKI=/etc/kubernetes/pki
API_SERVICE_ADDRESS=10.96.0.1
GUEST_NETWORK=10.201.0 # .1 is the control plane's end of the link, and .2 the guest's

# The nodes are local, local-2 and so on to local-9.
node_number() { if [[ $1 == local ]]; then echo 1; else echo "${1#local-}"; fi; }
node_address() { echo "10.200.0.$(node_number "$1")"; }
pod_network() { echo "10.$((243 + $(node_number "$1"))).0.0/16"; }

CONTROL_ADDRESS=$(node_address local)

# This node's. Any other than the first sets its own.
NODE_ADDRESS=$CONTROL_ADDRESS
POD_NETWORK=$(pod_network local)
