# shellcheck shell=bash
# The negotiator alone, beside the plain reference negotiator of the tests. The ratio is of their speeds.
#
#   hack/bench negotiate [SECONDS]     how long the reference may take at one size (default 30)
#
# builds: negotiate_bench
exec "$BUILD/bench/negotiate_bench" "$@"
