# shellcheck shell=bash
# Installs PyPI packages for the examples, the benchmark, the evaluation and the linters. Source setup.sh first.

venvs=${installed:?}/venvs

# need_pypi NAME PIP_ARGUMENT...: a virtual environment at $venvs/NAME with those packages.
need_pypi() {
  local venv=$venvs/$1
  [[ -f $venv/.installed && $(<"$venv/.installed") == "${*:2}" ]] && return
  say "installing ${*:2} into $venv"
  local python=python3
  # Debian's own cannot make a virtual environment without a further package.
  if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    need_toolchain python
    python=${envs:?}/python/bin/python3
  fi
  "$python" -m venv --clear "$venv" >&2
  "$venv/bin/pip" install --quiet --disable-pip-version-check "${@:2}" >&2
  echo "${*:2}" >"$venv/.installed"
}
