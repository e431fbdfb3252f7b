#!/usr/bin/env bash
# Ramps two changes that pass their test: a harmless one, and one that doubles the bill.
# `make example` runs this.
set -euo pipefail
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$work"' EXIT
cp -r "$(dirname "$0")"/. "$work"
cd "$work"

show() {
  printf '\n$'
  for word; do [[ $word == *[\<\>]* ]] && printf " '%s'" "$word" || printf ' %s' "$word"; done
  printf '\n'
  "$@"
}

# Starts a program that runs on, and reads what it prints from descriptor 3.
start() {
  printf '\n$ %s &\n' "$*"
  rm -f output && mkfifo output
  "$@" >output &
  exec 3<output
}

# Stages and tests a folder, starts its ramp, and waits until that has finished.
ramp() {
  show wsserver push "$1" --label staging
  show wsserver test --label staging
  show wsserver promote greet@staging production --ramp 10,50 --hold 1s --limit 'output_tokens<+25%'
  until wsserver history greet -n 1 | grep -E 'canary completed|ended at' >/dev/null; do sleep 0.5; done
}

WSSERVER_PORT=0 WSSERVER_LOG_LEVEL=error start wsserver serve --store prompts.db --require-tests
{ read -r _ && read -r _ playground && read -r _ WSSERVER_URL && read -r _; } <&3
export WSSERVER_URL

show wsserver push v1 --label staging
show wsserver test --label staging
show wsserver promote greet@staging production
start python app.py
head -1 <&3

ramp v2
show wsserver history greet -n 2

ramp v3
show wsserver history greet -n 1
show wsserver stats greet

if [ -t 0 ]; then
  printf '\nSee it at %s/#prompt=greet&view=ship\n' "$playground"
  read -rp "Press Enter to stop. "
fi
