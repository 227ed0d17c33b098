# shellcheck shell=bash
# shellcheck source=tools/lib/examples.sh
source "${root:?}/tools/lib/examples.sh"
need_examples
go -C "$root/examples/go" build
export EXAMPLES_PYTHON=$venvs/examples/bin/python
