# shellcheck shell=bash
# Installs what the examples need, and generates their stubs as docs/clients.md tells users to. Source setup.sh first.

# shellcheck source=tools/lib/python.sh
source "${root:?}/tools/lib/python.sh"

# Leaves Go and Node.js on PATH, and the Python example's environment at $venvs/examples.
need_examples() {
  local requirements
  mapfile -t requirements < <(grep -v '^#' "$root/examples/python/requirements.txt")
  need_pypi examples "${requirements[@]}"
  PATH=$venvs/examples/bin:$PATH "$root/examples/python/generate"

  need_npm "$root/examples/typescript"
  npm run --silent --prefix "$root/examples/typescript" generate

  need_toolchain go
  PATH=${envs:?}/go/bin:$PATH
  unset GOROOT
  export GOPATH=${installed:?}/go GOMODCACHE=$installed/go/modules GOCACHE=$installed/go/cache
  export GOTOOLCHAIN=local CGO_ENABLED=0 GOFLAGS='-modcacherw -buildvcs=false'
  PATH=$root/examples/typescript/node_modules/.bin:$PATH go -C "$root/examples/go" generate main.go
}
