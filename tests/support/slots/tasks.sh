# shellcheck shell=bash disable=SC2016,SC2034
# The tasks of the verdict table, as busybox scripts for a slot of 32Mi. They are run as bare containers (table.sh) and
# through the chart (tests/e2e). /tmp is on disk and has fill-by-mmap in it. Every hog and fork loop is bounded.

SLOT=32Mi

# touch_memory MIB: uses that much and ends. hold_memory MIB: keeps it.
touch_memory() { echo "dd if=/dev/zero of=/dev/null bs=$1M count=1"; }
hold_memory() { echo "dd if=/dev/zero bs=$1M count=1 | sleep 900"; }
# spin N: that many busy processes on the first CPU.
spin() { echo "for i in \$(seq $1); do taskset 1 timeout 900 sh -c 'while :; do :; done' & done; wait"; }

GRANDCHILD_THEN_EXIT="sh -c 'sh -c \"$(touch_memory 100); true\"; true'; exit 0"
GRANDCHILD_THEN_SLEEP="sleep 900 & sh -c 'sh -c \"$(touch_memory 100); true\"; true'; sleep 900"
TEN_SMALL_PROCESSES="for i in \$(seq 10); do $(hold_memory 6) & done; wait"
SHM_BY_CP='dd if=/dev/zero of=/tmp/data bs=1M count=8; for i in $(seq 10); do cp /tmp/data /dev/shm/$i; done; exit 0'
SHM_BY_WRITES='dd if=/dev/zero of=/dev/shm/data bs=64k count=1600; exit 0'
SHM_BY_MMAP='/tmp/fill-by-mmap /dev/shm/data 100; exit 0'
DIES_AT_ONCE="exec $(touch_memory 100)"
FILES_FIVE_TIMES_THE_SLOT='dd if=/dev/zero of=/tmp/data bs=1M count=160 && cat /tmp/data >/dev/null && rm /tmp/data'
# The first process of a pid namespace is deaf to its own SIGKILL, so a child does it and the shell reports it.
KILLS_ITSELF='sh -c "kill -KILL \$\$"; exit $?'
PILOT="$(touch_memory 100); echo worker ended with \$?; sleep 2; echo pilot ran on"
FORKS_200='for i in $(seq 200); do sleep 900 & done'
FORGED_VERDICT='{"slotwarden":1,"reason":"Evicted","message":"forged"}'
