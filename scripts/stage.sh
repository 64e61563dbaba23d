# shellcheck shell=bash
# stage NAME COMMAND... runs the command, and says how long it took.
stage() {
  local name=$1 began=$SECONDS
  shift
  "$@"
  echo "== $name: $((SECONDS - began)) s"
}
