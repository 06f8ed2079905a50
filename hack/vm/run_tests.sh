# shellcheck shell=bash
# `hack/guest test`. The tests are listed out here and ticked off as the guests report them, so a guest that dies cannot
# take any with it unnoticed.

HARNESS=$ROOT/tests/harness/run

run_tests() {
  local option filter='' length=all verbose='' files file listing options expected=()
  local -A boot_files=() # a `guest_options` line -> its files, quoted for the shell
  while getopts k:s:v option; do
    case $option in
      k) filter=$OPTARG ;;
      s) length=$OPTARG ;;
      v) verbose=-v ;;
      *) usage ;;
    esac
  done
  files=("${@:OPTIND}")
  ((${#files[@]})) || files=("$ROOT"/tests/guest/*_test.sh)
  for file in "${files[@]}"; do
    [[ -f $file ]] || die "there is no test file $file"
    file=$(realpath "$file")
    listing=$("$HARNESS" -l -s "$length" -k "$filter" "$file") || continue
    [[ $listing ]] || die "$file cannot be loaded"
    mapfile -t -O "${#expected[@]}" expected <<<"$listing"
    options=" $(sed -n 's/^guest_options //p' "$file")" # a key may not be empty
    boot_files[$options]+=" ${file@Q}"
  done
  ((${#expected[@]})) || die "no test was found"
  prepare_machine
  for options in "${!boot_files[@]}"; do
    printf '%s\0' "${0@Q} $options run ${HARNESS@Q} -j 2 -s $length -k ${filter@Q} $verbose ${boot_files[$options]}"
  done | run_side_by_side | tick_off "${expected[@]}"
}

# Runs the commands on standard input, one for each core. A last line tells tick_off if any failed.
run_side_by_side() { xargs -0 -n 1 -P "$(nproc)" bash -c || echo "a guest failed"; }

# tick_off TEST...: passes on the guests' output, with one summary in place of theirs.
tick_off() {
  local line name passed=0 failures=() any_guest_failed=''
  local -A reported=()
  while IFS= read -r line; do
    if [[ $line =~ ^(ok|FAIL)\ +[0-9.]+s\ \ (.+) ]]; then
      reported[${BASH_REMATCH[2]}]=1
      if [[ ${BASH_REMATCH[1]} == ok ]]; then passed=$((passed + 1)); else failures+=("${BASH_REMATCH[2]}"); fi
    fi
    [[ $line != "a guest failed" ]] || any_guest_failed=1
    [[ $line =~ ^(failed:\ .*|[0-9]+\ passed,\ [0-9]+\ failed|a\ guest\ failed)$ ]] || printf '%s\n' "$line"
  done
  for name in "${@#tests/}"; do
    [[ ${reported[$name]:-} ]] || failures+=("$name (did not run to its end)")
  done
  if [[ $any_guest_failed ]] && ((${#failures[@]} == 0)); then failures+=("a guest, after its last test"); fi
  ((${#failures[@]} == 0)) || printf 'failed: %s\n' "${failures[@]}"
  echo "$passed passed, ${#failures[@]} failed"
  ((${#failures[@]} == 0))
}
