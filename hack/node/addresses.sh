# shellcheck shell=bash disable=SC2034 # for the scripts that source this
# Where the parts of the local cluster find each other. The addresses exist only in its own network namespace.

PKI=/etc/kubernetes/pki
NODE_ADDRESS=10.200.0.1
API_SERVICE_ADDRESS=10.96.0.1
POD_NETWORK=10.244.0.0/16
GUEST_NETWORK=10.201.0 # .1 is the control plane's end of the link, and .2 the guest's
