# shellcheck shell=bash
# shellcheck disable=SC2016 # the scripts are for the tasks' shells
# Files from a person's folder to real tasks and back, with kubectl slot.
source "$ROOT/tests/support/cli.sh"

enter_folder() {
  export XDG_CACHE_HOME=$TMP/cache
  mkdir "$TMP/here"
  cd "$TMP/here" || return
}

run_program() { slot run "$1" --image localhost/busybox:test --memory 64Mi --cpus 50m "${@:2}"; }

test_a_sweep_gets_its_rows_and_inputs_and_its_results_come_home_though_a_task_fails() {
  enter_folder
  mkdir data
  printf '#!/bin/sh\n[ "$1" != bad ] && echo "$(cat "data/$1.csv" ref) $2 $NOTE" >"out-$1.json"\n' >train.sh
  chmod +x train.sh
  printf 'Samples of March\r\n\r\nsample;read depth\r\na b;$(sample) $$\r\nbad;1\r\né;1,5\r\n' >samples.csv
  printf 1 >'data/a b.csv'
  printf 2 >data/bad.csv
  printf R >../ref
  local flags=(--table samples.csv --input train.sh --input 'data/$(sample).csv' --input ../ref -e 'NOTE=<$(sample)>'
    --result 'out-$(sample).json' --wait -- ./train.sh '$(sample)' '$(read_depth)')

  exits 1 run_program sweep "${flags[@]}"
  assert_contains "$OUTPUT" 'samples.csv, line 6 (the row of task 2): the input data/é.csv is missing'
  prints '' kubectl get slotjobs -o name
  assert_json "$(slot workspaces -o json)" '.items == [] and .usedBytes == 0'
  shows slot workspaces
  assert_contains "$OUTPUT" 'No workspaces' 'It may store 100Gi.'

  printf 3 >data/é.csv
  exits 3 run_program sweep "${flags[@]}"
  prints '1R $(sample) $$ <a b>' cat 'out-a b.json'
  prints '3R 1,5 <é>' cat out-é.json
  job_is sweep '.metadata.annotations["slotwarden.dev/files-version"] | tonumber > 0'

  echo changed >>train.sh
  exits 1 run_program sweep "${flags[@]}"
  assert_contains "$OUTPUT" 'there is already a job'
  assert_lacks "$OUTPUT" uploaded

  kubectl delete slotjob sweep
  echo mine >out-é.json
  exits 1 slot fetch sweep
  assert_contains "$OUTPUT" 'out-é.json of task 2 was not fetched' --overwrite
  prints mine cat out-é.json
  shows slot fetch sweep --to ../apart --per-task
  prints '3R 1,5 <é>' cat ../apart/2/out-é.json
}

test_a_job_keeps_the_files_that_it_was_submitted_with_until_it_is_released() {
  enter_folder
  echo old >word
  run_script first 'cp word first' --workspace study --input word --hold
  run_script pinned 'cat word first >both' --workspace study --input word --input first --result both --after first
  exits 1 run_script lacking true --workspace study --input data/absent --after pinned
  assert_contains "$OUTPUT" 'the input data/absent is missing'
  echo new >word
  shows slot upload study word
  exits 1 slot workspaces study --delete
  assert_contains "$OUTPUT" 'have not finished'

  slot release first
  shows slot fetch pinned --follow
  prints $'old\nnew' cat both
}

test_odd_names_run_bits_and_empty_folders_arrive_unchanged_and_shared_names_stay_apart() {
  enter_folder
  mkdir -p tree/empty
  touch tree/nothing
  local name
  for name in '-n' $'two\nlines' $'\xff\xfe' '[a,b]' 'été *'; do echo "$name" >"tree/$name"; done
  chmod +x tree/-n
  shows run_script copy 'cp -a tree "copy-$SLOT_TASK_INDEX"; echo "$SLOT_TASK_INDEX" >log' \
    --count 2 --max-running 1 --input tree --result 'copy-*' --result log --wait
  diff -r tree copy-1
  [[ -x copy-1/-n && ! -x copy-1/nothing && ! -e log ]] || fail "wrong modes, or a log was left: $(ls -lR)"
  prints $'0\n1' cat copy/0/log copy/1/log

  cd tree || return
  shows slot upload names '[a,b]' empty -- -n $'\xff\xfe'
  assert_json "$(slot workspaces names -o json)" \
    '.items | map(.path)[:3] == ["-n", "[a,b]", "empty"] and .[0].executable and .[2].folder and .[3].pathHex == "fffe"'
  prints 'names' eval 'kubectl_complete-slot workspaces na | head -n 1'
  shows slot workspaces
  assert_matches "$OUTPUT" 'names 3 [0-9]+B in 1[34]d'
  shows slot workspaces names --delete
  exits 1 slot workspaces names
}

test_results_arrive_while_other_tasks_still_run() {
  enter_folder
  background waiting run_script slow 'trap exit TERM; echo done >"out-$SLOT_TASK_INDEX"
    [ "$SLOT_TASK_INDEX" = 0 ] || { sleep 3600 & wait; }' --count 2 --workspace slow --wait
  eventually prints 'done' cat out-0
  exits 0 slot fetch slow
  assert_contains "$OUTPUT" 'nothing had to be received' 'slow has 1 task' '1 succeeded'
  kubectl delete slotjob slow
  eventually file_has "$TMP/waiting.log" 'slow was deleted' '1 result'
}
