# shellcheck shell=bash
# Runs tests/clients, which drives the real binary with other people's clients. Source setup.sh first.

# The last run's results in TAP, from which CI counts.
client_report=${root:?}/tests/clients/report.tap

# prepare_client_tests FILE...: installs what they need while the network is still there. NAME.test.ts may have a
# NAME.setup.sh beside it, which is sourced here.
prepare_client_tests() {
  local file
  need_npm "$root/tests/clients"
  for file; do
    # shellcheck source=/dev/null
    if [[ -f ${file%.test.ts}.setup.sh ]]; then source "${file%.test.ts}.setup.sh"; fi
  done
}

run_client_tests() {
  # A server that is given no data folder must not use the real one.
  local data status=0
  data=$(mktemp -d)
  BROWSERD=$(realpath "${BROWSERD:-$root/bazel-bin/server/browserd}") CHROMIUM=$(type -P chromium-headless-shell) \
    XDG_DATA_HOME=$data "$root/tools/sanitized" "$root/tools/isolate" node --test --test-timeout=600000 \
    --test-force-exit --test-reporter=spec --test-reporter-destination=stdout \
    --test-reporter=tap --test-reporter-destination="$client_report" "$@" || status=$?
  rm -rf "$data"
  return "$status"
}
