# shellcheck shell=bash
# Installs PyPI packages for the benchmark, the evaluation and the linters. Source setup.sh first.

venvs=${installed:?}/venvs

# need_pypi NAME PIP_ARGUMENT...: a virtual environment at $venvs/NAME with those packages.
need_pypi() {
  local venv=$venvs/$1
  [[ -f $venv/.installed && $(<"$venv/.installed") == "${*:2}" ]] && return
  say "installing ${*:2} into $venv"
  if ! python3 -m venv --clear "$venv" >&2; then
    say "this needs Python 3.11 or later with its venv module (on Debian, python3-venv)"
    exit 1
  fi
  "$venv/bin/pip" install --quiet --disable-pip-version-check "${@:2}" >&2
  echo "${*:2}" >"$venv/.installed"
}
